"""Other exact SVMs, given the same rows as a psrsm member."""

import multiprocessing
import os
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from harness import Chain, first_cores, psrsm_json
from numpy.typing import NDArray

CACHE_MB = 8000
STATES = {**dict.fromkeys("HGI", 0), **dict.fromkeys("EB", 1), "?": -1}
ONE_MEMBER = ("--bins", "none", "--members", 1)


@dataclass
class Rows:
    features: NDArray[np.float64]
    labels: NDArray[np.int64]


@dataclass
class Fit:
    seconds: float
    predict_seconds: float
    predictions: NDArray[np.int64]
    objective: float


def member_rows(model: Path, chains: list[Chain]) -> Rows:
    """The labelled residues as the model's first member sees them."""
    description = psrsm_json("inspect", model)
    window = description["recipe"]["window"]
    features, labels = [], []
    for chain in chains:
        scaled = np.round(127 / (1 + np.exp(-np.array(chain["pssm"], float)))) / 127
        padded = np.pad(scaled, ((window // 2, window // 2), (0, 0)))
        windows = np.hstack([padded[at : at + len(scaled)] for at in range(window)])
        states = np.array([STATES.get(letter, 2) for letter in chain["ss"]])
        features.append(windows[states >= 0][:, description["members"][0]["features"]])
        labels.append(states[states >= 0])
    return Rows(np.ascontiguousarray(np.vstack(features)), np.concatenate(labels))


@dataclass
class Peer:
    """`name` is "oneDAL" or "LIBSVM", which is scikit-learn's dense build of it."""

    name: str
    c: float
    gamma: float
    cores: int = 1
    dtype: str = "float64"

    def fit(
        self, train: Rows, test: Rows, timeout: float | None = None, objective: bool = False
    ) -> Fit | None:
        """Runs in a new process, pinned before the library counts cores. None if too slow."""
        context = multiprocessing.get_context("spawn")
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=self._work, args=(train, test, objective, sender))
        process.start()
        sender.close()
        receiver.recv()
        result = receiver.recv() if receiver.poll(timeout) else None
        process.kill()
        process.join()
        return result

    def _work(self, train: Rows, test: Rows, objective: bool, sender: Connection) -> None:
        os.sched_setaffinity(0, first_cores(self.cores))
        if self.name == "oneDAL":
            from sklearnex.svm import SVC
        else:
            from sklearn.svm import SVC
        model = SVC(C=self.c, gamma=self.gamma, tol=1e-3, cache_size=CACHE_MB)
        rows, queries = train.features.astype(self.dtype), test.features.astype(self.dtype)
        sender.send("ready")
        began = time.perf_counter()
        model.fit(rows, train.labels)
        fitted = time.perf_counter()
        predictions = model.predict(queries)
        predicted = time.perf_counter()
        if self.name == "oneDAL" and not hasattr(model, "_onedal_estimator"):
            raise RuntimeError("scikit-learn-intelex fell back to scikit-learn")
        value = self._objective(model) if objective else float("nan")
        sender.send(Fit(fitted - began, predicted - fitted, predictions, value))

    def _objective(self, model: Any) -> float:
        """The sum of the pairs' dual objectives, in double precision."""
        from sklearn.metrics.pairwise import rbf_kernel

        classes = np.repeat(np.arange(3), model.n_support_)
        total = 0.0
        for first, second in ((0, 1), (0, 2), (1, 2)):
            in_pair = (classes == first) | (classes == second)
            both = np.where(classes == first, model.dual_coef_[second - 1], model.dual_coef_[first])
            weights = both[in_pair]
            kernel = rbf_kernel(model.support_vectors_[in_pair], gamma=self.gamma)
            total += 0.5 * weights @ kernel @ weights - np.abs(weights).sum()
        return total


def fastest_dtype(c: float, gamma: float, rows: Rows) -> str:
    """oneDAL's better input type, by a trial on a part of the rows."""
    part = Rows(rows.features[:12_000], rows.labels[:12_000])

    def seconds(dtype: str) -> float:
        fit = Peer("oneDAL", c, gamma, dtype=dtype).fit(part, part)
        assert fit
        return fit.seconds

    return min(("float32", "float64"), key=seconds)
