"""Time `psrsm corpus build` on a folder of PSSM files against a plain Python reader."""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import harness

LETTERS = "ARNDCQEGHILKMFPSTWYV"
HEAD = "\nLast position-specific scoring matrix computed\n         " + "".join(
    f"{letter:>4}" for letter in LETTERS * 2
)
FOOT = "\n                      K         Lambda\nStandard Ungapped    0.1366     0.3223\n"


def as_pssm(chain: harness.Chain) -> str:
    """A chain in BLAST+'s layout. The percentages, which no reader here converts, are filler."""
    rows = [
        f"{number:5} {residue}  {('{:4}' * 20).format(*scores)} {'   5' * 20}  0.33 0.10"
        for number, (residue, scores) in enumerate(
            zip(chain["seq"], chain["pssm"], strict=True), start=1
        )
    ]
    return "\n".join([HEAD, *rows, FOOT])


def read_plainly(folder: Path) -> int:
    """Parses every file and keeps nothing."""
    residues = 0
    for path in sorted(folder.iterdir()):
        sequence, scores = [], []
        with path.open() as lines:
            for line in lines:
                fields = line.split()
                if len(fields) >= 22 and fields[0].isdigit():
                    sequence.append(fields[1])
                    scores.append(list(map(int, fields[2:22])))
        residues += len(scores)
    return residues


def build(folder: Path, output: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    began = time.perf_counter()
    # GNU time forks from a small process; a child of this one would report our memory as its peak.
    timed = ["/usr/bin/time", "--format", "%M", os.environ["PSRSM"], "--quiet"]
    run = subprocess.run(
        [*timed, "corpus", "build", folder, "-o", output], capture_output=True, check=True
    )
    return time.perf_counter() - began, int(run.stderr) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="its chains are written as PSSMs, repeatedly")
    parser.add_argument("--files", type=int, nargs="+", default=[1500, 15000])
    arguments = parser.parse_args()
    texts = [as_pssm(chain) for chain in harness.read_chains(arguments.corpus)]
    harness.header("Files", "Residues", "Output", "Python, s", "psrsm, s", "Ratio", "Peak MB")
    for count in arguments.files:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "pssms")
            folder.mkdir()
            for index, text in zip(range(count), itertools.cycle(texts)):
                (folder / f"chain{index}.pssm").write_text(text)
            os.sync()
            began = time.perf_counter()
            residues = read_plainly(folder)
            peer = time.perf_counter() - began
            for suffix in (".jsonl", ".jsonl.gz"):
                output = Path(scratch, "corpus" + suffix)
                seconds, peaks = zip(*(build(folder, output) for _ in range(3)), strict=True)
                if harness.psrsm_json("corpus", "stats", output)["residues"] != residues:
                    raise SystemExit("psrsm and Python read different numbers of residues")
                own = statistics.median(seconds)
                figures = f"{peer:.1f}", f"{own:.2f}", f"{peer / own:.1f}", f"{max(peaks):.0f}"
                harness.row(count, residues, suffix, *figures)


if __name__ == "__main__":
    main()
