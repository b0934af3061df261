"""Times the everyday commands on small, large and oddly shaped inputs, with a trained model."""

import argparse
import tempfile
from pathlib import Path

from harness import Chain, cut, first_residues, header, read_chains, row, seconds, write_chains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz and valid.jsonl.gz")
    parser.add_argument("model", type=Path, help="the paper's recipe, trained on that train")
    args = parser.parse_args()
    train, valid = args.data / "chains/train.jsonl.gz", args.data / "chains/valid.jsonl.gz"
    real = first_residues(train, 320_000)
    joined: Chain = {
        "id": "joined",
        "seq": "".join(chain["seq"] for chain in real),
        "ss": "".join(chain["ss"] for chain in real),
        "pssm": [scores for chain in real for scores in chain["pssm"]],
    }

    def pieces(count: int, length: int) -> list[Chain]:
        return [cut(joined, at * length, (at + 1) * length) for at in range(count)]

    header("Command", "Time", "Per residue")
    with tempfile.TemporaryDirectory() as folder:

        def report(name: str, residues: int, *command: object, repeats: int = 1) -> float:
            taken = seconds(*command, repeats=repeats)
            row(name, f"{taken:.3f} s", f"{1e6 * taken / residues:.2f} us" if residues else "")
            return taken

        def predict(name: str, chains: list[Chain], repeats: int = 1) -> float:
            path = write_chains(Path(folder) / "chains.jsonl", chains)
            residues = sum(len(chain["seq"]) for chain in chains)
            command = ("predict", "-m", args.model, path, "--format", "tsv")
            return report(f"`predict`, {name}", residues, *command, repeats=repeats) / residues

        def size(path: Path) -> int:
            return sum(len(chain["seq"]) for chain in read_chains(path))

        dry_run = ("train", train, "-o", Path(folder) / "model", "--dry-run")
        report("`train --dry-run`: read and plan `train`", size(train), *dry_run, repeats=3)
        report("`inspect`: open and verify the model", 0, "inspect", args.model, repeats=9)
        predict("one residue", pieces(1, 1), repeats=9)
        single = predict("one chain of 300", pieces(1, 300), repeats=9)
        batch = predict("100 chains of 300", pieces(100, 300))
        predict("10,000 chains of 30", pieces(10_000, 30))
        predict("one chain of 35,000", pieces(1, 35_000))
        report(
            "`evaluate` on `valid`",
            size(valid),
            "evaluate",
            "-m",
            args.model,
            valid,
            "--no-homologues",
        )
    print(f"\nOne chain of 300 costs {single / batch:.2f}x the batch's time per residue.")


if __name__ == "__main__":
    main()
