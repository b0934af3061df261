"""Compare psrsm's labels with those of mkdssp run directly on each structure.

psrsm gives mkdssp a rewritten backbone; this lists any label that the rewriting changes.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HEADER = b"HEADER    UNKNOWN                                 01-JAN-00   0XXX\n"


def direct(structure: Path, scratch: Path) -> list[str]:
    """Each chain's letters from mkdssp itself; none if it cannot read the file."""
    text = structure.read_bytes()
    if structure.suffix == ".gz":
        text = gzip.decompress(text)
    is_cif = ".cif" in structure.suffixes
    copy = scratch / ("copy.cif" if is_cif else "copy.pdb")
    copy.write_bytes(text if is_cif or text.startswith(b"HEADER") else HEADER + text)
    run = subprocess.run(
        ["mkdssp", "--output-format", "dssp", copy], capture_output=True, text=True, check=False
    )
    chains: dict[str, dict[str, str]] = {}
    for row in run.stdout.partition("  #  RESIDUE")[2].splitlines()[1:]:
        if row[13] != "!":
            # The first of a site's alternative residues stands for them.
            chains.setdefault(row[11], {}).setdefault(row[5:11], row[16].replace(" ", "C"))
    return sorted("".join(chain.values()) for chain in chains.values())


def through_psrsm(structure: Path, scratch: Path) -> list[str]:
    run = subprocess.run(
        [os.environ["PSRSM"], "corpus", "build", structure, "--cache", scratch, "-o", "-"],
        capture_output=True,
        text=True,
        check=False,
    )
    return sorted(json.loads(line)["ss"].replace("?", "") for line in run.stdout.splitlines())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", type=Path, nargs="+", help="PDB or mmCIF files")
    structures = parser.parse_args().structures
    equal = different = residues = 0
    with tempfile.TemporaryDirectory() as scratch:
        for structure in structures:
            theirs = direct(structure, Path(scratch))
            ours = through_psrsm(structure, Path(scratch))
            if not theirs:
                print(f"{structure.name}: mkdssp gives no labels, psrsm {sum(map(len, ours))}")
            elif ours == theirs:
                equal += 1
                residues += sum(map(len, ours))
            else:
                different += 1
                print(f"{structure.name} differs:\n  mkdssp {theirs}\n  psrsm  {ours}")
    print(f"{equal} structures ({residues} residues) equal, {different} different")
    return 1 if different or not equal else 0


if __name__ == "__main__":
    sys.exit(main())
