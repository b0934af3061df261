"""Predicting, training and evaluating. Each call releases the GIL, and stops on Ctrl-C."""

import functools
import json
import os
from typing import Any

from psrsm import _inputs, _native
from psrsm._inputs import Embeddings, Path, Paths, Proteins
from psrsm._results import Predictions


class Model:
    """A model, from `load` or `train`. Threads may share it."""

    def __init__(self, path: Path | None, class_model: Path | None = None) -> None:
        self._predictor = _native.Predictor(path, class_model)
        self._files = [
            os.path.abspath(own) if own and os.path.isfile(own) else own
            for own in (path, class_model)
        ]

    def __repr__(self) -> str:
        return f"<Model {self._files[0] or 'base'}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _reopen, (self.info["checksum"], *self._files)

    @property
    def info(self) -> dict[str, Any]:
        """What `psrsm inspect --json` prints."""
        return dict(json.loads(self._predictor.describe()))

    def predict(
        self,
        proteins: Proteins,
        *,
        embeddings: Embeddings | None = None,
        threads: int | None = None,
    ) -> Predictions:
        """Predicts a sequence, a list of sequences or of Biopython records, a dict from id to
        sequence, FASTA text, or the files and folders that `psrsm predict` reads.

        A list or dict gets one prediction for each item, or an `Error`. In text and files, a
        record that cannot be predicted is skipped with an `InputWarning`.
        """
        given, vectors = _inputs.proteins(proteins), _inputs.embeddings(embeddings)
        return Predictions(self._predictor.predict(given, vectors, threads))


def _reopen(checksum: str, path: Path | None, class_model: Path | None) -> Model:
    model = Model(path, class_model)
    if model.info["checksum"] != checksum:
        raise _native.Error(f"{path} holds another model than the one that was pickled")
    return model


def load(model: Path | None = None, *, class_model: Path | None = None) -> Model:
    """Opens a model file, or the built-in model "base" (the default) or "large"."""
    return Model(model, class_model)


_builtin = functools.cache(load)


def _opened(model: Model | Path | None) -> Model:
    if isinstance(model, Model):
        return model
    if model is None:
        return _builtin()
    # A file may be trained again between calls, so only the built-in models are kept.
    return load(model) if os.path.isfile(model) else _builtin(os.fspath(model))


def predict(
    proteins: Proteins,
    *,
    model: Model | Path | None = None,
    embeddings: Embeddings | None = None,
    threads: int | None = None,
) -> Predictions:
    """As `Model.predict`. The built-in model's first prediction downloads ESM-2's weights."""
    return _opened(model).predict(proteins, embeddings=embeddings, threads=threads)


def train(
    corpus: Paths,
    output: Path,
    *,
    recipe: Path | None = None,
    seed: int | None = None,
    embeddings: Embeddings | None = None,
    run_dir: Path | None = None,
    threads: int | None = None,
    **overrides: object,
) -> Model:
    """Writes the model that `psrsm train` would, and opens it. The same call resumes.

    The recipe is "paper" by default, or "embeddings" if those are given. The overrides are window,
    members, features, bins (a list), partition, c, gamma, tolerance and second_stage.
    """
    arguments = {
        "corpora": _inputs.paths(corpus),
        "output": output,
        "recipe": recipe or ("paper" if embeddings is None else "embeddings"),
        "overrides": json.dumps(overrides),
        "seed": seed,
        "run_dir": run_dir or f"{os.fspath(output)}.run",
        "embeddings": _inputs.embeddings(embeddings),
    }
    _native.train(arguments, threads)
    return load(output)


def evaluate(
    corpus: Paths,
    *,
    model: Model | Path | None = None,
    predictions: Paths | None = None,
    baseline: Model | Path | None = None,
    embeddings: Embeddings | None = None,
    training: Paths = (),
    baseline_training: Paths = (),
    homologues: bool = True,
    report: Path | None = None,
    threads: int | None = None,
) -> dict[str, Any]:
    """What `psrsm evaluate --json` prints, for a model ("base" by default) or files of predictions."""
    if model is not None and predictions is not None:
        raise TypeError("give a model or predictions; the other can be the baseline")
    arguments = {
        "corpora": _inputs.paths(corpus),
        "contender": (
            _opened(model)._predictor if predictions is None else _inputs.paths(predictions)
        ),
        "baseline": baseline._predictor if isinstance(baseline, Model) else baseline,
        "embeddings": _inputs.embeddings(embeddings),
        "training": _inputs.paths(training),
        "baseline_training": _inputs.paths(baseline_training),
        "homologues": homologues,
        "report": report,
    }
    return dict(json.loads(_native.evaluate(arguments, threads)))
