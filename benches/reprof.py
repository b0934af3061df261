"""Predicts a corpus with Debian's reprof, and prints the states for `psrsm evaluate --predictions`."""

import argparse
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Chain, read_chains


def predict(chain: Chain) -> str:
    with tempfile.TemporaryDirectory() as work:
        source, output = Path(work, "chain.fasta"), Path(work, "chain.reprof")
        source.write_text(f">chain\n{chain['seq']}\n")
        subprocess.run(["reprof", "-i", source, "-o", output], check=True, capture_output=True)
        rows = [line.split("\t") for line in output.read_text().splitlines() if line[:1].isdigit()]
    # The third column has H, E, and L for loop.
    return f">{chain['id']}\n{''.join(row[2] for row in rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    with ThreadPoolExecutor(2) as pool:
        for record in pool.map(predict, read_chains(parser.parse_args().corpus)):
            print(record)


if __name__ == "__main__":
    main()
