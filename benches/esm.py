"""Compares psrsm's ESM-2 with Hugging Face's transformers, by every residue's cosine.

    pip install torch transformers
    cargo build --release -p psrsm-esm --example embed
    python benches/esm.py CORPUS --model facebook/esm2_t30_150M_UR50D

Exits with 1 if a precision's mean or least cosine is below its bound.
"""

import argparse
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from harness import header, read_chains, row
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from transformers import AutoTokenizer, EsmModel

WINDOW = 1022
# For each precision, the lowest mean cosine that passes, and the lowest of any residue.
BOUNDS = {8: (0.999, 0.97), 16: (0.99999, 0.999)}
Vectors = NDArray[np.float32]


def odd_sequences(sequences: list[str]) -> list[str]:
    """Rare letters, lower case, the shortest chain and the longest window."""
    first = sequences[0]
    rare = first[:10] + "XUBZOJ" + first[10:]
    return [rare, first.lower(), "M", ("".join(sequences) * WINDOW)[:WINDOW]]


def run_psrsm(program: Path, folder: str, bits: int, sequences: list[str]) -> Vectors:
    command, text = [str(program.resolve()), folder, str(bits)], "\n".join(sequences).encode()
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True)
    return np.frombuffer(done.stdout, np.float32).reshape(sum(map(len, sequences)), -1)


def run_transformers(folder: str, sequences: list[str]) -> torch.Tensor:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = EsmModel.from_pretrained(folder, add_pooling_layer=False)
    inputs = [tokenizer(sequence.upper(), return_tensors="pt") for sequence in sequences]
    with torch.inference_mode():
        return torch.cat([model(**tokens).last_hidden_state[0, 1:-1] for tokens in inputs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="facebook/esm2_t30_150M_UR50D")
    parser.add_argument("--chains", type=int, default=20)
    parser.add_argument("--odd", action="store_true", help="add unusual sequences")
    parser.add_argument("--program", type=Path, default="target/release/examples/embed")
    args = parser.parse_args()

    folder = snapshot_download(args.model, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    chains = itertools.islice(read_chains(args.corpus), args.chains)
    sequences = [chain["seq"][:WINDOW] for chain in chains]
    sequences += odd_sequences(sequences) if args.odd else []
    theirs, passed = run_transformers(folder, sequences).double(), True
    header(f"{args.model}, {len(theirs)} residues", "Mean cosine", "Least")
    for bits, (mean, least) in BOUNDS.items():
        ours = torch.tensor(run_psrsm(args.program, folder, bits, sequences))
        cosines = torch.cosine_similarity(ours.double(), theirs)
        row(f"{bits} bits", f"{cosines.mean():.6f}", f"{cosines.min():.6f}")
        passed &= bool(cosines.mean() >= mean and cosines.min() >= least)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
