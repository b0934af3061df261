"""The predictions of one call."""

import html
import io
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, overload

from psrsm import _native
from psrsm._inputs import Path
from psrsm._native import Prediction

if TYPE_CHECKING:
    import pandas

SHOWN = 3


class Predictions(Sequence[Prediction]):
    """A prediction for each chain, in order. Index it by position or by id."""

    def __init__(self, predictions: Iterable[Prediction]) -> None:
        self._all = list(predictions)
        self._by_id = {own.id: own for own in reversed(self._all)}

    def __len__(self) -> int:
        return len(self._all)

    def __contains__(self, key: object) -> bool:
        return key in self._by_id if isinstance(key, str) else key in self._all

    @overload
    def __getitem__(self, key: int | str) -> Prediction: ...
    @overload
    def __getitem__(self, key: slice) -> "Predictions": ...
    def __getitem__(self, key: int | str | slice) -> "Prediction | Predictions":
        if isinstance(key, slice):
            return Predictions(self._all[key])
        return self._by_id[key] if isinstance(key, str) else self._all[key]

    def __repr__(self) -> str:
        return f"<Predictions of {len(self)} chain(s)>"

    def _repr_html_(self) -> str:
        more = f"{len(self) - SHOWN} more; index one by its position or id to see it"
        pictures = "".join(f"<div>{own._repr_svg_()}</div>" for own in self._all[:SHOWN])
        return pictures + (f"<p>{html.escape(more)}</p>" if len(self) > SHOWN else "")

    def to_text(
        self, format: str, *, columns: int | None = None, residues: tuple[int, int] | None = None
    ) -> str:
        """As `psrsm predict --format` prints them. The other two are for the format svg."""
        return _native.render(self._all, _style(format, columns, residues))

    def write(
        self,
        path: Path,
        format: str | None = None,
        *,
        columns: int | None = None,
        residues: tuple[int, int] | None = None,
    ) -> None:
        """As `psrsm predict -o` does: the name tells the format, and only a prediction is replaced."""
        _native.write(self._all, os.fspath(path), _style(format, columns, residues))

    def to_frame(
        self, rows: Literal["residues", "segments", "summary"] = "residues"
    ) -> "pandas.DataFrame":
        """A pandas frame with the columns of the format tsv, segments or summary."""
        import pandas

        if rows == "residues":
            return residue_frame(self._all)
        if rows not in ("segments", "summary"):
            raise ValueError("a frame's rows are residues, segments or summary")
        text = io.StringIO(self.to_text(rows))
        frame = pandas.read_csv(text, sep="\t", keep_default_na=False)
        # The text guards these against spreadsheets, and pandas would take some for numbers.
        if rows == "segments":
            return frame.assign(id=[own.id for own in self._all for _ in own.segments])
        return frame.assign(
            id=[own.id for own in self._all], description=[own.description for own in self._all]
        )


def residue_frame(predictions: Sequence[Prediction]) -> "pandas.DataFrame":
    import numpy
    import pandas

    def columns(own: Prediction) -> dict[str, object]:
        all_columns = {
            "id": [own.id] * len(own),
            "pos": numpy.arange(1, len(own) + 1),
            "aa": list(own.seq),
            "ss": list(own.ss),
            "confidence": own.confidence,
            **dict(zip(["p_h", "p_e", "p_c"], own.probabilities.T, strict=True)),
            "class": own.structural_class and [own.structural_class] * len(own),
            "ss8": own.ss8 and list(own.ss8),
            "p_disorder": own.p_disorder,
        }
        return {name: values for name, values in all_columns.items() if values is not None}

    frames = [pandas.DataFrame(columns(own)) for own in predictions]
    return pandas.concat(frames, ignore_index=True) if frames else pandas.DataFrame()


def _style(
    format: str | None, columns: int | None, residues: tuple[int, int] | None
) -> tuple[str | None, str | None, str | None]:
    span = None if residues is None else f"{residues[0]}-{residues[1]}"
    return format, None if columns is None else str(columns), span
