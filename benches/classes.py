"""The structural class method on 25PDB and FC699, against scikit-learn.

reference  features and unweighted predictions against the *.reference.tsv files
speed      fitness evaluations a second against scikit-learn's 10-fold cross-validation
seeds      `class train` for five seeds: accuracy by the paper's protocol, and time
nested     `class cv`: nested accuracy, and time
"""

import argparse
import csv
import json
import multiprocessing
import os
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import first_cores, header, psrsm, psrsm_json, row
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

SETS = ["25PDB", "FC699"]
# What the default search chooses on 25PDB.
C, GAMMA = 8, 8
OUR_EVALUATIONS, THEIR_EVALUATIONS = 1000, 24
NO_SEARCH = ("--generations", 0)


def read(path: Path) -> list[dict[str, str]]:
    with path.open() as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def features(reference: list[dict[str, str]]) -> NDArray[np.float64]:
    return np.array([[float(chain[f"p{p}"]) for p in range(1, 17)] for chain in reference])


def timed(*args: object, cores: int) -> tuple[Any, float]:
    began = time.perf_counter()
    output = psrsm("class", *args, "--json", cores=cores)
    return json.loads(output), time.perf_counter() - began


def check_reference(table: Path, scratch: Path) -> None:
    reference, folded, model = read(reference_of(table)), scratch / "folded.tsv", scratch / "model"
    lines = ["id\tclass\tfold\tss"]
    for chain, own in zip(read(table), reference, strict=True):
        lines.append("\t".join([own["id"], own["class"], own["fold"], chain["ss"]]))
    folded.write_text("\n".join(lines))

    psrsm("class", "train", table, "-o", model, *NO_SEARCH)
    chains = psrsm_json("class", "predict", "-m", model, table)["chains"]
    error = np.abs([chain["features"] for chain in chains] - features(reference)).max()
    flags = ("--fold-column", "fold", "-C", 8, "--gamma", 0.5, *NO_SEARCH)
    chains = psrsm_json("class", "cv", folded, *flags)["chains"]
    ours = {chain["id"]: chain["unweighted"] for chain in chains}
    same = sum(ours[own["id"]] == own["pred_C8_g0.5"] for own in reference)
    row(table.stem, f"{error:.1e}", f"{same} of {len(reference)}")
    if error > 1e-9 or same < 0.995 * len(reference):
        raise SystemExit(f"{table.stem} differs from its reference")


def reference_of(table: Path) -> Path:
    return table.with_suffix(".reference.tsv")


def their_fitness(scaled: NDArray[np.float64], labels: NDArray[np.int64], seed: int) -> float:
    weights = np.random.default_rng(seed).random(scaled.shape[1])
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    scores = cross_val_score(SVC(C=C, gamma=GAMMA), scaled * weights, labels, cv=folds)
    return float(100 * scores.mean())


def compare_speed(table: Path, scratch: Path) -> None:
    """Random weights on both sides. Ours is a whole command; theirs is the scoring alone."""
    reference = read(reference_of(table))
    labels = np.unique([chain["class"] for chain in reference], return_inverse=True)[1]
    fitness = partial(their_fitness, minmax_scale(features(reference)), labels)
    flags = ("-C", C, "--gamma", GAMMA, "--generations", 1, "--population", OUR_EVALUATIONS)
    for cores in (1, 2):
        model, seconds = timed("train", table, "-o", scratch / "model", *flags, cores=cores)
        ours = model["search"]["evaluations"] / seconds
        with multiprocessing.Pool(cores, os.sched_setaffinity, (0, first_cores(cores))) as pool:
            pool.map(fitness, range(cores), chunksize=1)
            began = time.perf_counter()
            scores = pool.map(fitness, range(THEIR_EVALUATIONS), chunksize=1)
            theirs = THEIR_EVALUATIONS / (time.perf_counter() - began)
        means = f"{model['search']['generations'][0]['mean']:.1f} / {statistics.mean(scores):.1f}"
        row(table.stem, cores, f"{ours:.0f}", f"{theirs:.1f}", f"{ours / theirs:.0f}x", means)


def train_seeds(table: Path, scratch: Path) -> None:
    runs = [timed("train", table, "-o", scratch / "model", "--seed", s, cores=2) for s in range(5)]
    accuracies = [model["search"]["fitness"] for model, _ in runs]
    row(
        table.stem,
        ", ".join(f"{accuracy:.2f}" for accuracy in accuracies),
        f"{statistics.median(accuracies):.2f}",
        f"{statistics.median(seconds for _, seconds in runs):.0f} s",
    )


def nest(table: Path, scratch: Path) -> None:
    result, seconds = timed("cv", table, cores=2)
    effect = result["weights_effect"]
    row(
        table.stem,
        *(f"{result[protocol]:.2f}" for protocol in ("nested", "unweighted", "paper_protocol")),
        f"+{effect['gained']} -{effect['lost']}, p = {effect['p_value']:.2f}",
        f"{seconds:.0f} s",
    )


PARTS = {
    "reference": (check_reference, ["Largest feature error", "Same unweighted prediction"]),
    "speed": (compare_speed, ["Cores", "psrsm/s", "scikit-learn/s", "Ratio", "Mean fitness"]),
    "seeds": (train_seeds, ["Paper's protocol, seeds 0-4", "Median", "Median time"]),
    "nested": (nest, ["Nested", "Unweighted", "Paper's protocol", "Weights' effect", "Time"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="holds classes/25PDB.tsv and classes/FC699.tsv")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for measure, columns in map(PARTS.__getitem__, args.parts):
            header("Set", *columns)
            for name in SETS:
                measure(args.data / f"classes/{name}.tsv", Path(scratch))


if __name__ == "__main__":
    main()
