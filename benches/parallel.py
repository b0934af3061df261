"""The gain from a second thread and from a second worker."""

import argparse
import tempfile
from pathlib import Path

from harness import first_residues, header, row, seconds, write_chains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz")
    parser.add_argument("--size", type=int, default=160_000, help="training residues")
    args = parser.parse_args()
    chains = first_residues(args.data / "chains/train.jsonl.gz", args.size)
    header("Job", "Second", "One", "Two", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_chains(Path(folder) / "train.jsonl", chains)
        train = ("train", corpus, "-o", Path(folder) / "model.psrsm")
        for job, flags, varied, fixed in [
            ("one member", ["--bins", "none", "--members", "1"], "threads", "workers"),
            ("72 members", [], "workers", "threads"),
        ]:
            one, two = (
                seconds(*train, *flags, f"--{fixed}", 1, f"--{varied}", n, repeats=1)
                for n in (1, 2)
            )
            row(job, varied[:-1], f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}x")


if __name__ == "__main__":
    main()
