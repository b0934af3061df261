"""Times the everyday commands on small, large and oddly shaped inputs, with a trained model."""

import argparse
import tempfile
from pathlib import Path

from harness import (
    BEFORE_COLUMNS,
    Chain,
    against_before,
    binaries,
    cut,
    first_residues,
    header,
    read_chains,
    row,
    seconds_in_turns,
    write_chains,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz and valid.jsonl.gz")
    parser.add_argument("model", type=Path, help="the paper's recipe, trained on that train")
    parser.add_argument("--before", metavar="BINARY", help="an earlier psrsm that can open MODEL")
    parser.add_argument("--shrink", type=int, default=1, help="divides the large predictions")
    parser.add_argument("--repeats", type=int, default=1, help="of the large predictions")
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

    header("Command", "Time", "Per residue", *(BEFORE_COLUMNS if args.before else []))
    with tempfile.TemporaryDirectory() as folder:

        def report(name: str, residues: int, *command: object, repeats: int) -> float:
            commands = dict.fromkeys(binaries(args.before), command)
            times = seconds_in_turns(commands, repeats=repeats)
            each = f"{1e6 * times[0] / residues:.2f} us" if residues else ""
            row(name, f"{times[0]:.3f} s", each, *against_before(times))
            return times[0]

        def predict(name: str, chains: list[Chain], repeats: int = args.repeats) -> float:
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
        proteins, peptides, giant = (max(1, n // args.shrink) for n in (100, 10_000, 35_000))
        batch = predict(f"{proteins} chains of 300", pieces(proteins, 300))
        predict(f"{peptides:,} chains of 30", pieces(peptides, 30))
        predict(f"one chain of {giant:,}", pieces(1, giant))
        name = "`evaluate` on `valid`"
        if args.shrink > 1:
            name += f", one chain in {args.shrink}"
            some = list(read_chains(valid))[:: args.shrink]
            valid = write_chains(Path(folder) / "valid.jsonl", some)
        evaluate = ("evaluate", "-m", args.model, valid, "--no-homologues")
        report(name, size(valid), *evaluate, repeats=args.repeats)
    print(f"\nOne chain of 300 costs {single / batch:.2f}x the batch's time per residue.")


if __name__ == "__main__":
    main()
