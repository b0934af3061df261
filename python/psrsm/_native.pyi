import os
from collections.abc import Callable, Mapping
from typing import TypeAlias, final

import numpy
import pandas
from numpy.typing import NDArray

_Path: TypeAlias = str | os.PathLike[str]
_Style: TypeAlias = tuple[str | None, str | None, str | None]

VERSION: str

class Error(Exception):
    """What the command would print after `error:`."""

class InputWarning(UserWarning):
    """What the command would print after `warning:`."""

@final
class Prediction:
    """What a model says of one chain. What the model does not predict is None."""

    def __new__(cls, json: str) -> Prediction: ...
    @property
    def id(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def seq(self) -> str: ...
    @property
    def ss(self) -> str:
        """H, E or C for each residue."""
    @property
    def ss8(self) -> str | None:
        """One of DSSP's HGIEBTSC for each residue."""
    @property
    def structural_class(self) -> str | None: ...
    @property
    def confidence(self) -> NDArray[numpy.uint8]:
        """From 0 to 9 for each residue."""
    @property
    def probabilities(self) -> NDArray[numpy.float32]:
        """A row for each residue: helix, strand, coil."""
    @property
    def p_disorder(self) -> NDArray[numpy.float32] | None: ...
    @property
    def segments(self) -> list[tuple[int, int, str, float]]:
        """The first and last residue from 1, the letter H, E or D, and the mean confidence."""
    def to_json(self) -> str: ...
    def to_frame(self) -> pandas.DataFrame: ...
    def _repr_svg_(self) -> str: ...
    def __len__(self) -> int: ...

@final
class Predictor:
    def __new__(cls, model: _Path | None, class_model: _Path | None) -> Predictor: ...
    def describe(self) -> str: ...
    def predict(
        self,
        proteins: str | list[str] | list[tuple[str, str, str]],
        embeddings: _Path | Callable[[str], object] | None,
        threads: int | None,
    ) -> list[Prediction]: ...

def train(given: Mapping[str, object], threads: int | None) -> None: ...
def evaluate(given: Mapping[str, object], threads: int | None) -> str: ...
def render(all: list[Prediction], style: _Style) -> str: ...
def write(all: list[Prediction], path: str, style: _Style) -> None: ...
def main(arguments: list[str], itself: list[str]) -> int: ...
