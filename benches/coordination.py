"""How the coordinator's own work grows with the number of chains, under a sequence-only recipe.

The chains are short and distinct, the language model is tiny, and one residue of each chain has a
label, so that the workers have little to do. Needs Linux.
"""

import argparse
import json
import math
import os
import random
import struct
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Chain, header, row, start, write_chains

WIDTH, INNER = 16, 32
RECIPE = """window = 1
features = 8
members = 1
bins = []
[channels]
source = "esm"
dropout = 0.3
model = "benches/tiny"
layers = [1]
count = 8
hidden = 16
epochs = 1
"""


def write_checkpoint(folder: Path) -> None:
    """An ESM-2 of one layer with random weights, as `transformers` would save it."""
    config = {
        "num_hidden_layers": 1,
        "hidden_size": WIDTH,
        "num_attention_heads": 2,
        "intermediate_size": INNER,
        "position_embedding_type": "rotary",
        "token_dropout": True,
        "layer_norm_eps": 1e-5,
    }
    parts = ("self.query", "self.key", "self.value", "output.dense")
    modules = {
        "emb_layer_norm_after": [WIDTH],
        "layer.0.attention.LayerNorm": [WIDTH],
        **{f"layer.0.attention.{part}": [WIDTH, WIDTH] for part in parts},
        "layer.0.LayerNorm": [WIDTH],
        "layer.0.intermediate.dense": [INNER, WIDTH],
        "layer.0.output.dense": [WIDTH, INNER],
    }
    shapes = {
        "embeddings.word_embeddings.weight": [33, WIDTH],
        "encoder.layer.0.attention.self.rotary_embeddings.inv_freq": [WIDTH // 4],
        **{f"encoder.{name}.weight": shape for name, shape in modules.items()},
        **{f"encoder.{name}.bias": shape[:1] for name, shape in modules.items()},
    }
    draw, tensors, values = random.Random(1), {}, b""
    for name, shape in shapes.items():
        own = b"".join(struct.pack("<f", draw.random() - 0.5) for _ in range(math.prod(shape)))
        offsets = [len(values), len(values) + len(own)]
        tensors[f"esm.{name}"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        values += own
    index = json.dumps(tensors).encode()
    index += b" " * (-len(index) % 8)
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(index)) + index + values)
    (folder / "config.json").write_text(json.dumps(config))


def chains(count: int) -> Iterator[Chain]:
    """Each spells its number in base 20. The first residue alone decides the label."""
    for number in range(count):
        digits = "".join("ACDEFGHIKLMNPQRSTVWY"[number // 20**place % 20] for place in range(9))
        seq, ss = "AVG"[number % 3] + digits, "HEC"[number % 3] + "?" * len(digits)
        yield {"id": f"chain{number}", "seq": seq, "ss": ss}


def train(folder: Path, count: int) -> tuple[float, float, float, int]:
    """The coordinator's CPU seconds, its workers', the wall time, and the run's files."""
    corpus, run = write_chains(folder / "chains.jsonl", chains(count)), folder / f"{count}.run"
    flags = ("--recipe", folder / "recipe.toml", "--run-dir", run, "-o", folder / f"{count}.psrsm")
    began = time.perf_counter()
    process = start("train", corpus, *flags)
    # Until it is reaped, a process keeps its own times apart from its children's.
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    wall = time.perf_counter() - began
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    times = [int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15]]
    if process.wait() != 0:
        raise SystemExit("psrsm train failed")
    return sum(times[:2]), sum(times[2:]), wall, sum(path.is_file() for path in run.rglob("*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[15_000, 150_000])
    args = parser.parse_args()
    header("Chains", "Coordinator's CPU", "Against the first", "Workers' CPU", "Wall time", "Files")
    with tempfile.TemporaryDirectory() as folder:
        write_checkpoint(Path(folder))
        (Path(folder) / "recipe.toml").write_text(RECIPE)
        os.environ["PSRSM_WEIGHTS"] = folder
        first = 0.0
        for size in args.sizes:
            own, workers, wall, files = train(Path(folder), size)
            first = first or own
            growth = f"{own / first:.1f}x" if first else ""
            row(f"{size:,}", f"{own:.2f} s", growth, f"{workers:.2f} s", f"{wall:.1f} s", files)


if __name__ == "__main__":
    main()
