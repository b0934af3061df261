"""A model trained on the example corpus, and servers of it."""

import atexit
import contextlib
import functools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("PSRSM", str(ROOT / "target/debug/psrsm"))
PSSM = ROOT / "examples/1UBI_A.pssm"
CORPUS = ROOT / "examples/test.jsonl.gz"

_scratch = tempfile.TemporaryDirectory()
atexit.register(_scratch.cleanup)
SCRATCH = Path(_scratch.name)


def run(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@functools.cache
def model() -> Path:
    path = SCRATCH / "model.psrsm"
    corpus = ROOT / "examples/train.jsonl.gz"
    run(BINARY, "train", "--quiet", corpus, "--members", "2", "-o", path)
    return path


def class_model() -> Path:
    path, table = SCRATCH / "class.psrsm", ROOT / "examples/classes.tsv"
    run(BINARY, "class", "train", table, "--generations", "1", "-o", path)
    return path


def predict(source: Path, output_format: str) -> str:
    return run(BINARY, "predict", "-m", model(), source, "--format", output_format)


@contextlib.contextmanager
def serve(*flags: str | Path, builtin: bool = False, address: str = "127.0.0.1:0") -> Iterator[str]:
    """Yields the server's URL."""
    command = (BINARY, "serve", *(() if builtin else ("-m", model())), "--listen", address, *flags)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            yield next(line for line in server.stderr if "serving model" in line).split()[-1]
        finally:
            server.kill()
