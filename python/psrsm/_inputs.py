"""From what Python users have to what the library takes."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TextIO, TypeAlias

from psrsm._native import Error

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]


class Record(Protocol):
    """Biopython's SeqRecord, for one."""

    @property
    def id(self) -> str | None: ...
    @property
    def seq(self) -> object: ...


class Arrays(Protocol):
    """A dict, an open h5py file, or what numpy.load gives."""

    def __getitem__(self, id: str, /) -> Any: ...


Proteins: TypeAlias = Path | TextIO | Record | Mapping[str, Any] | Iterable[Path | Record]
Embeddings: TypeAlias = Path | Arrays


def paths(given: Paths) -> list[str]:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(path) for path in listed]


def proteins(given: Proteins) -> str | list[str] | list[tuple[str, str, str]]:
    """Text, paths, or each sequence with its id and description."""
    if isinstance(given, str) and ("\n" in given or given.lstrip().startswith(">")):
        return given
    if hasattr(given, "read"):
        text: str = given.read()
        return text
    if isinstance(given, os.PathLike | str) or hasattr(given, "seq") or hasattr(given, "upper"):
        listed: list[Any] = [given]
    elif hasattr(given, "items"):
        return [_record(str(id), value, is_named=True) for id, value in given.items()]
    elif isinstance(given, Iterable):
        listed = list(given)
    else:
        raise TypeError(f"expected sequences, records or a path, not {type(given).__name__}")
    if any(map(_is_path, listed)):
        for item in listed:
            if not _is_path(item):
                raise Error(f"{item!r:.60} is no file, though others in the list name files")
        return paths(listed)
    return [_record(f"query_{number}", item) for number, item in enumerate(listed, 1)]


def _is_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if os.path.exists(item):
        if item.isalpha() and item.isupper():
            raise Error(f"{item} could be a sequence or a file; write ./{item} for the file")
        return True
    # A mistyped name must not pass for a peptide with a stop or a chain break in it.
    return "\n" not in item and (bool(os.path.splitext(item)[1][1:]) or os.sep in item)


def _record(id: str, item: object, is_named: bool = False) -> tuple[str, str, str]:
    sequence = getattr(item, "seq", item)
    # Biopython's Seq has `upper`, as str has; None and NaN would spell peptides.
    if not hasattr(sequence, "upper") or isinstance(sequence, bytes):
        raise TypeError(f"{id} is {type(sequence).__name__}, not a sequence")
    own = getattr(item, "id", None)
    description = getattr(item, "description", None) or ""
    first, _, rest = description.partition(" ")
    description = (rest if first == own else description).strip()
    if own and not is_named and own != "<unknown id>":
        id = own
    return id, "" if description == "<unknown description>" else description, str(sequence)


def embeddings(given: Embeddings | None) -> Path | Callable[[str], object] | None:
    if given is None or isinstance(given, str | os.PathLike):
        return given
    import numpy

    def lookup(id: str) -> object:
        try:
            return numpy.asarray(given[id], dtype=numpy.float32)
        except KeyError:
            return None

    return lookup
