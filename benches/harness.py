"""Runs and times the psrsm binary, and cuts corpora to size."""

import functools
import gzip
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

Chain = dict[str, Any]
BEFORE_COLUMNS = ["Before", "Speed-up"]
ISA_FLAGS = {"avx512_vnni": "avx512", "avx2": "avx2", "asimddp": "neon"}


def processor() -> str:
    """The processor and psrsm's instruction set. A virtual machine's name alone may be vague."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}
    if "model name" in facts:
        name = f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
    else:
        name = f"Arm (implementer {facts['CPU implementer']}, part {facts['CPU part']})"
    flags = facts.get("flags", facts.get("Features", "")).split()
    best = next((isa for flag, isa in ISA_FLAGS.items() if flag in flags), "scalar")
    return f"{name}, {os.environ.get('PSRSM_ISA') or best}"


def first_cores(cores: int) -> list[int]:
    allowed = sorted(os.sched_getaffinity(0))
    if cores > len(allowed):
        raise SystemExit(f"this benchmark needs {cores} cores")
    return allowed[:cores]


def start(*args: object, cores: int = 0, isa: str = "", binary: str = "") -> subprocess.Popen[str]:
    pinned = ["taskset", "-c", ",".join(map(str, first_cores(cores)))] if cores else []
    return subprocess.Popen(
        [*pinned, binary or os.environ["PSRSM"], "--quiet", *map(str, args)],
        env={**os.environ, "PSRSM_ISA": isa} if isa else None,
        stdout=subprocess.PIPE,
        text=True,
    )


def psrsm(*args: object, cores: int = 0, isa: str = "", binary: str = "") -> str:
    process = start(*args, cores=cores, isa=isa, binary=binary)
    output, _ = process.communicate()
    if process.returncode != 0:
        raise SystemExit(f"{binary or 'psrsm'} {args[0]} failed")
    return output


def psrsm_json(*args: object) -> Any:
    return json.loads(psrsm(*args, "--json"))


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def seconds(*args: object, cores: int = 0, isa: str = "", repeats: int = 3) -> float:
    """The median wall time of a whole command."""
    return seconds_in_turns({os.environ["PSRSM"]: args}, cores, isa, repeats)[0]


def seconds_in_turns(
    commands: Mapping[str, Sequence[object]], cores: int = 0, isa: str = "", repeats: int = 3
) -> list[float]:
    """The same for each binary's command. They take turns, so that noise falls on all alike."""
    times: dict[str, list[float]] = {binary: [] for binary in commands}
    for _ in range(repeats):
        for binary, args in commands.items():
            if args[0] == "train":
                # A run directory would hand back its finished members.
                shutil.rmtree(f"{args[args.index('-o') + 1]}.run", ignore_errors=True)
            began = time.perf_counter()
            psrsm(*args, cores=cores, isa=isa, binary=binary)
            times[binary].append(time.perf_counter() - began)
    return [statistics.median(taken) for taken in times.values()]


def binaries(before: str | None) -> list[str]:
    """The binary to measure, then any earlier one to compare it with."""
    if before == os.environ["PSRSM"]:
        raise SystemExit("--before names the binary that is measured")
    return [os.environ["PSRSM"], *([before] if before else [])]


def against_before(times: list[float]) -> list[str]:
    """The cells under BEFORE_COLUMNS, if an earlier binary was timed."""
    return [cell for old in times[1:] for cell in (f"{old:.3f} s", f"{old / times[0]:.2f}x")]


def read_chains(path: Path) -> Iterator[Chain]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        yield from map(json.loads, lines)


def write_chains(path: Path, chains: Iterable[Chain]) -> Path:
    with path.open("w") as out:
        for chain in chains:
            print(json.dumps(chain, separators=(",", ":")), file=out)
    return path


def cut(chain: Chain, first: int, end: int) -> Chain:
    parts = {key: chain[key][first:end] for key in ("seq", "ss", "pssm")}
    return {"id": f"{chain['id']}_{first}", **parts}


def first_residues(path: Path, count: int) -> list[Chain]:
    """The first chains of a corpus, cut to exactly `count` labelled residues."""
    chains: list[Chain] = []
    for chain in read_chains(path):
        labelled = [at for at, state in enumerate(chain["ss"]) if state != "?"]
        if len(labelled) >= count:
            return [*chains, cut(chain, 0, labelled[count - 1] + 1)]
        chains.append(chain)
        count -= len(labelled)
    raise SystemExit(f"{path} is {count} labelled residues short")


def row(*cells: object) -> None:
    """Prints a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@functools.cache
def print_processor_once() -> None:
    print(f"Processor: {processor()}")


def header(*cells: str) -> None:
    print_processor_once()
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
