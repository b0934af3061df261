"""ESM-2 in the CPU runtimes that a user could pick instead of psrsm's encoder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import openvino
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import EsmModel

Tokens = NDArray[np.int64]
Vectors = NDArray[np.float32]
# From chains of one length, as chains x tokens, to their last layer's vectors.
Encoder = Callable[[Tokens], Vectors]


class LastLayer(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = EsmModel.from_pretrained(folder, add_pooling_layer=False)
        self.eval()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        vectors: torch.Tensor = self.model(tokens).last_hidden_state
        return vectors


def export(folder: Path, exported: Path) -> None:
    """Writes the model as ONNX, in floats and in 8 bits, unless that has been done."""
    if (exported / "done").exists():
        return
    exported.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        LastLayer(folder),
        (torch.full((2, 12), 5),),
        str(exported / "f32.onnx"),  # Only a string lets it write over 2 GB.
        input_names=["tokens"],
        dynamic_axes={"tokens": {0: "chains", 1: "length"}},
        dynamo=False,
    )
    quantize_dynamic(
        exported / "f32.onnx",
        exported / "int8.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        weight_type=QuantType.QInt8,
    )
    (exported / "done").touch()


def onnx_runtime(file: Path, threads: int) -> Encoder:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options)
    return lambda tokens: np.asarray(session.run(None, {"tokens": tokens})[0])


def open_vino(file: Path, threads: int, streams: int) -> Encoder:
    settings = {"INFERENCE_NUM_THREADS": threads * streams, "NUM_STREAMS": streams}
    model = openvino.Core().compile_model(file, "CPU", settings)
    return lambda tokens: np.asarray(model.create_infer_request().infer([tokens])[0])


def pytorch(folder: Path, kind: str, threads: int) -> Encoder:
    model: torch.nn.Module = LastLayer(folder)
    if kind == "bf16":
        model = model.bfloat16()
    if kind == "int8":
        model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, inplace=True)

    def encode(tokens: Tokens) -> Vectors:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            return np.asarray(model(torch.from_numpy(tokens)).float())

    return encode


# Each takes the checkpoint's folder, the exported one, the threads for a call, and how many calls
# run at once.
PEERS: dict[str, Callable[[Path, Path, int, int], Encoder]] = {
    "onnxruntime-int8": lambda _, onnx, threads, __: onnx_runtime(onnx / "int8.onnx", threads),
    "openvino": lambda _, onnx, *cores: open_vino(onnx / "f32.onnx", *cores),
    "openvino-int8": lambda _, onnx, *cores: open_vino(onnx / "int8.onnx", *cores),
    "pytorch-int8": lambda folder, _, threads, __: pytorch(folder, "int8", threads),
    "pytorch-bf16": lambda folder, _, threads, __: pytorch(folder, "bf16", threads),
}
