"""The share of one member's training that is spent outside the fused loop. Needs Linux's perf."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from harness import first_residues, header, row, write_chains


def outside_share(folder: Path, corpus: Path) -> float:
    samples = folder / "perf.data"
    train = [
        "train",
        corpus,
        "-o",
        folder / "model.psrsm",
        "--bins",
        "none",
        "--members",
        "1",
        "-q",
    ]
    record: list[str | Path] = [
        "perf",
        "record",
        "-q",
        "-F",
        "499",
        "-o",
        samples,
        os.environ["PSRSM"],
    ]
    subprocess.run([*record, *map(str, train)], check=True)
    report = subprocess.check_output(
        ["perf", "report", "-q", "--stdio", "--sort", "symbol", "-i", samples], text=True
    )
    # Each routine of the kernel is a function of its own under one name; the fused loop is the
    # hottest, and AVX2 has its distances apart. All other samples count as outside: coordinator,
    # worker and operating system.
    inside = 0.0
    for line in report.strip().splitlines():
        share, _, symbol = line.split(maxsplit=2)
        inside += float(share.rstrip("%"))
        if "::run" in symbol:
            return 100 - inside
        if "short_sums::fill" not in symbol:
            break
    raise SystemExit(f"{symbol} is hotter than the fused loop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz")
    parser.add_argument("--sizes", type=int, nargs="+", default=[250_000, 1_000_000])
    args = parser.parse_args()
    header("Residues", "Outside the fused loop")
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            chains = first_residues(args.data / "chains/train.jsonl.gz", size)
            corpus = write_chains(Path(folder) / "train.jsonl", chains)
            row(f"{size:,}", f"{outside_share(Path(folder), corpus):.1f}%")


if __name__ == "__main__":
    main()
