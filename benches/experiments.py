"""Repeats the PSRSM paper's experiments. Every figure is Q3 on valid."""

import argparse
from pathlib import Path

from harness import first_residues, header, psrsm, psrsm_json, row, write_chains

PARTITIONS = [
    ("by length", []),
    ("at random", ["--partition", "random"]),
    ("none", ["--bins", "none"]),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz and valid.jsonl.gz")
    parser.add_argument("folder", type=Path, help="keeps the runs, so that a rerun resumes")
    parser.add_argument("--size", type=int, default=200_000, help="training residues")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    valid = args.data / "chains/valid.jsonl.gz"
    chains = first_residues(args.data / "chains/train.jsonl.gz", args.size)
    corpus = write_chains(args.folder / "train.jsonl", chains)

    header("Partition", "Q3", "95% interval", "Mean Q3")
    for name, flags in PARTITIONS:
        model = args.folder / f"{name.split()[-1]}.psrsm"
        psrsm("train", corpus, "-o", model, *flags)
        scores = psrsm_json("evaluate", "-m", model, valid, "--no-homologues")
        low, high = scores["intervals"]["q3"]
        row(name, f"{scores['q3']:.2f}", f"{low:.1f} to {high:.1f}", f"{scores['mean_q3']:.2f}")

    sizes = "20,60,100,140,160,200,260"
    grid = psrsm_json(
        "tune", corpus, "--valid", valid, "-o", args.folder / "best.toml", "-r", sizes
    )
    header("r", "Q3", "Mean Q3")
    for candidate in sorted(grid["candidates"], key=lambda candidate: int(candidate["features"])):
        row(candidate["features"], f"{candidate['q3']:.2f}", f"{candidate['mean_q3']:.2f}")


if __name__ == "__main__":
    main()
