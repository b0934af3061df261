"""Compares psrsm's ESM-2 with Hugging Face's transformers: every residue's cosine, and the speed.

    pip install torch transformers
    cargo build --release -p psrsm-esm --example embed
    python benches/esm.py CORPUS --model facebook/esm2_t30_150M_UR50D

Both sides take one chain at a time, so neither computes padding, on every core that the process
may use (choose them with taskset). Loading is left out of the times. Exits with 1 if a cosine is
below 0.999.
"""

import argparse
import gzip
import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from transformers import AutoTokenizer, EsmModel

WINDOW = 1022
LEAST_COSINE = 0.999
Vectors = NDArray[np.float32]


def read_sequences(corpus: Path, count: int) -> list[str]:
    with gzip.open(corpus, "rt") as lines:
        return [json.loads(line)["seq"][:WINDOW] for line in itertools.islice(lines, count)]


def odd_sequences(sequences: list[str]) -> list[str]:
    """Rare letters, lower case, the shortest chain and the longest window."""
    first = sequences[0]
    rare = first[:10] + "XUBZOJ" + first[10:]
    return [rare, first.lower(), "M", ("".join(sequences) * WINDOW)[:WINDOW]]


def run_psrsm(program: Path, folder: str, sequences: list[str]) -> tuple[Vectors, float]:
    command, text = [str(program.resolve()), folder], "\n".join(sequences).encode()
    done = subprocess.run(command, input=text, capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    vectors = np.frombuffer(done.stdout, np.float32)
    return vectors.reshape(sum(map(len, sequences)), -1), float(done.stderr)


def run_transformers(folder: str, sequences: list[str]) -> tuple[Vectors, float]:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = EsmModel.from_pretrained(folder, add_pooling_layer=False)
    inputs = [tokenizer(sequence.upper(), return_tensors="pt") for sequence in sequences]
    with torch.inference_mode():
        model(**inputs[0])  # PyTorch maps its weights and picks its kernels on first use.
        began = time.perf_counter()
        vectors = [model(**tokens).last_hidden_state[0, 1:-1] for tokens in inputs]
        return torch.cat(vectors).numpy(), time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a gzipped corpus")
    parser.add_argument("--model", default="facebook/esm2_t30_150M_UR50D")
    parser.add_argument("--chains", type=int, default=20)
    parser.add_argument("--odd", action="store_true", help="add unusual sequences")
    parser.add_argument("--program", type=Path, default="target/release/examples/embed")
    args = parser.parse_args()

    folder = snapshot_download(args.model, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    sequences = read_sequences(args.corpus, args.chains)
    sequences += odd_sequences(sequences) if args.odd else []
    ours, our_seconds = run_psrsm(args.program, folder, sequences)
    theirs, their_seconds = run_transformers(folder, sequences)

    cosines = torch.cosine_similarity(torch.tensor(ours).double(), torch.tensor(theirs).double())
    least, residues = float(cosines.min()), len(ours)
    print(f"{args.model}: {residues} residues, {torch.get_num_threads()} threads")
    print(f"least cosine  {least:.6f}")
    print(f"psrsm         {residues / our_seconds:.0f} residues/s")
    print(f"transformers  {residues / their_seconds:.0f} residues/s (torch {torch.__version__})")
    print(f"ratio         {their_seconds / our_seconds:.2f}")
    sys.exit(0 if least >= LEAST_COSINE else 1)


if __name__ == "__main__":
    main()
