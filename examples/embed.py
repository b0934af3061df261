"""Saves a language model's vectors for `psrsm train --embeddings`: ID.npy for each chain.

python embed.py facebook/esm2_t6_8M_UR50D vectors train.jsonl.gz test.jsonl.gz
"""

import argparse
import gzip
import json
from pathlib import Path

import numpy
import torch
from transformers import AutoModel, AutoTokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    args = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModel.from_pretrained(args.model).to(device).eval()
    args.folder.mkdir(exist_ok=True)
    for corpus in args.corpora:
        with gzip.open(corpus, "rt") if corpus.suffix == ".gz" else corpus.open() as lines:
            for chain in map(json.loads, lines):
                with torch.no_grad():
                    tokens = tokenizer(chain["seq"].upper(), return_tensors="pt").to(device)
                    # Without the start and end tokens.
                    vectors = model(**tokens).last_hidden_state[0, 1:-1]
                numpy.save(args.folder / f"{chain['id']}.npy", vectors.half().cpu().numpy())


if __name__ == "__main__":
    main()
