"""Times the installed Python package against the command, on the same files."""

import argparse
import importlib
import statistics
from pathlib import Path

from harness import header, psrsm, row, timed


def compare(path: Path, repeats: int) -> None:
    package = importlib.import_module("psrsm")

    def in_python() -> object:
        # Opened anew each time, as the command must.
        return package.load().predict(path).to_text("csv")

    def by_command() -> str:
        return psrsm("predict", path, "--format", "csv")

    if in_python() != by_command():
        raise SystemExit("the results differ")
    turns = [(timed(in_python), timed(by_command)) for _ in range(repeats)]
    python, command = map(statistics.median, zip(*turns, strict=True))
    row(path.name, f"{python:.3f} s", f"{command:.3f} s", f"{python / command:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    header("Input", "Python", "Command", "Ratio")
    for path in args.inputs:
        compare(path, args.repeats)


if __name__ == "__main__":
    main()
