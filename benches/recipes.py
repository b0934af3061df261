"""Recipes far from the paper's: is the solver still right, by LIBSVM, and faster than oneDAL?

Exits with an error if an objective is worse than LIBSVM's by over 1e-4, or oneDAL is faster.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from harness import Chain, first_residues, header, psrsm, row, seconds, write_chains
from peers import ONE_MEMBER, STATES, Peer, member_rows

PATIENCE = 60
CASES = [
    ("", ""),
    ("-r 20", ""),
    ("-r 260", ""),
    ("--window 7 -r 100", ""),
    ("--window 21 -r 260", ""),
    ("-C 0.01", ""),
    ("-C 100", ""),
    ("-C 10000", ""),
    ("--gamma 0.001", ""),
    ("--gamma 10", ""),
    ("-C 10000 --gamma 0.001", ""),
    ("-C 10000 --gamma 10", ""),
    ("-C 10000 -r 20", ""),
    ("-C 10000 -r 20 --gamma 0.001", ""),
    ("", "repeated rows, opposite labels"),
    ("-C 10000", "repeated rows, opposite labels"),
    ("", "rare class"),
    ("-C 10000", "rare class"),
]


def altered(chains: list[Chain], change: str) -> list[Chain]:
    if change.startswith("repeated"):
        swap = str.maketrans("HGIEBCTS", "EEECCHHH")
        twins = [{**c, "id": c["id"] + "_twin", "ss": c["ss"].translate(swap)} for c in chains[::3]]
        return chains + twins
    if change == "rare class":
        coil = str.maketrans("EB", "CC")
        first, *rest = [{**chain, "ss": chain["ss"].translate(coil)} for chain in chains]
        return [{**first, "ss": "EEE" + first["ss"][3:]}, *rest]
    return chains


def check(folder: Path, flags: str, change: str, chains: list[Chain], test: list[Chain]) -> bool:
    model, chains = folder / "model.psrsm", altered(chains, change)
    corpus = write_chains(folder / "train.jsonl", chains)
    ours = seconds("train", corpus, "-o", model, *ONE_MEMBER, *flags.split(), cores=1, repeats=1)
    member = json.loads(psrsm("export", "-m", model, "-o", folder / "member"))
    objective = sum(pair["objective"] for pair in member["pairs"])
    fasta = psrsm(
        "predict", "-m", model, write_chains(folder / "test.jsonl", test), "--format", "fasta"
    )
    states = "".join(line for line in fasta.splitlines() if not line.startswith(">"))
    labels = "".join(chain["ss"] for chain in test)
    predictions = np.array(
        [STATES.get(s, 2) for s, label in zip(states, labels, strict=True) if label != "?"]
    )

    rows, test_rows = member_rows(model, chains), member_rows(model, test)
    c, gamma = member["svm"]["c"], member["svm"]["gamma"]
    libsvm = Peer("LIBSVM", c, gamma).fit(rows, test_rows, 10 * PATIENCE, objective=True)
    assert libsvm, "LIBSVM did not finish"
    fits = (
        Peer("oneDAL", c, gamma, 1, dtype).fit(rows, test_rows, PATIENCE)
        for dtype in ("float32", "float64")
    )
    onedal = min(fit.seconds if fit else PATIENCE for fit in fits)
    excess = (objective - libsvm.objective) / abs(libsvm.objective)
    row(
        ", ".join(filter(None, [flags and f"`{flags}`", change])) or "the paper's",
        f"{excess:+.0e}",
        f"{100 * np.mean(predictions == libsvm.predictions):.2f}%",
        f"{ours:.2f} s",
        f"{'over ' * (onedal == PATIENCE)}{onedal / ours:.1f}x",
        f"{libsvm.seconds / ours:.0f}x",
    )
    return bool(excess <= 1e-4 and ours <= onedal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz and valid.jsonl.gz")
    parser.add_argument("--size", type=int, default=6000, help="training residues")
    args = parser.parse_args()
    chains = first_residues(args.data / "chains/train.jsonl.gz", args.size)
    test = first_residues(args.data / "chains/valid.jsonl.gz", 3000)
    header(
        "Case",
        "Objective against LIBSVM's",
        "Equal predictions",
        "psrsm",
        "Against oneDAL",
        "Against LIBSVM",
    )
    with tempfile.TemporaryDirectory() as folder:
        passed = [check(Path(folder), flags, change, chains, test) for flags, change in CASES]
    if not all(passed):
        raise SystemExit(f"{passed.count(False)} cases failed")


if __name__ == "__main__":
    main()
