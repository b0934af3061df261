"""Times the whole `psrsm predict` against ESM-2 in other CPU runtimes, on equal cores.

    pip install -r benches/encoder-requirements.txt
    PSRSM=target/release/psrsm python benches/encoder.py CORPUS --recipe esm

psrsm's time includes starting, loading, a small SVM and writing. A peer's is its encoder alone,
loaded and warm, with no padding: chains of one length go in one batch. Each peer runs one batch at
a time on all cores, and one on each core. Every figure is the best of its passes.
"""

import argparse
import itertools
import os
import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import tomllib
from esm_peers import PEERS, Encoder, export
from harness import first_cores, header, psrsm, read_chains, row, start, write_chains
from huggingface_hub import snapshot_download
from transformers import AutoTokenizer

ROOT = Path(__file__).resolve().parent.parent
WINDOW = 1022
BATCH_TOKENS = 512
# A peer this much slower than the best is dropped: after a probe, and after a pass.
FAR_BEHIND, BEHIND = 1.4, 1.15
OURS = "psrsm, 8 bits"

# The seconds that some sequences take.
Timer = Callable[[list[str]], float]


def about(residues: int, sequences: list[str]) -> list[str]:
    """The first sequences, an even number, that have this many residues."""
    totals = list(itertools.accumulate(map(len, sequences)))
    return sequences[: (int(np.searchsorted(totals, residues)) + 2) // 2 * 2]


def workloads(sequences: list[str], residues: int) -> dict[str, list[str]]:
    return {
        "Proteins": about(residues, [s for s in sequences if len(s) <= WINDOW]),
        "Long chains": about(residues // 2, [s[:WINDOW] for s in sequences if len(s) >= 950]),
        "Peptides": about(residues // 2, [s[20:29] for s in sequences if len(s) >= 29]),
    }


def small_model(work: Path, recipe: str, bits: int, binary: str = "") -> Path:
    model = work / f"{bits}{'-before' if binary else ''}.psrsm"
    if not model.exists():
        chains = itertools.islice(read_chains(ROOT / "examples/train.jsonl.gz"), 5)
        corpus, file = write_chains(work / "train.jsonl", chains), work / "recipe.toml"
        file.write_text(f"base = '{recipe}'\n" + ("" if binary else f"channels.precision = {bits}"))
        psrsm("train", corpus, "--recipe", file, "-o", model, binary=binary)
    return model


def start_predict(model: Path, binary: str, sequences: list[str]) -> subprocess.Popen[str]:
    fasta = model.with_name("input.fasta")
    fasta.write_text("".join(f">{index}\n{s}\n" for index, s in enumerate(sequences)))
    return start("predict", "-m", model, fasta, "-o", model.with_suffix(".tsv"), binary=binary)


def time_psrsm(model: Path, binary: str, sequences: list[str]) -> float:
    began = time.perf_counter()
    if start_predict(model, binary, sequences).wait():
        raise SystemExit("predict failed")
    return time.perf_counter() - began


def peak_megabytes(model: Path, binary: str, sequences: list[str]) -> float:
    """Watched from outside, as a child's `ru_maxrss` starts from its parent's."""
    process, peaks = start_predict(model, binary, sequences), []
    while process.poll() is None:
        peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        time.sleep(0.005)
    return int(peaks[-1]) * 1024 / 1e6


def time_peer(encode: Encoder, calls: int, folder: Path, sequences: list[str]) -> float:
    tokens, batches = AutoTokenizer.from_pretrained(folder)(sequences)["input_ids"], []
    for length, group in itertools.groupby(sorted(tokens, key=len, reverse=True), len):
        chains, most = np.array(list(group)), max(BATCH_TOKENS // length, 1)
        batches += [chains[first : first + most] for first in range(0, len(chains), most)]
    with ThreadPoolExecutor(calls) as pool:
        began = time.perf_counter()
        list(pool.map(encode, batches))
        return time.perf_counter() - began


def probe_peers(names: list[str], folder: Path, work: Path, probe: list[str]) -> dict[str, Timer]:
    """Returns the settings that are worth timing in full."""
    cores, timers, times = len(os.sched_getaffinity(0)), {}, {}
    header("Probe", "Residues/s")
    for name, (threads, calls) in itertools.product(names, sorted({(cores, 1), (1, cores)})):
        label = f"{name}, {calls} x {threads} threads"
        timers[label] = partial(time_peer, PEERS[name](folder, work, threads, calls), calls, folder)
        timers[label]([s[:30] for s in probe])
        times[label] = timers[label](probe)
        row(label, f"{sum(map(len, probe)) / times[label]:.0f}")
        timers = {k: t for k, t in timers.items() if times[k] < FAR_BEHIND * min(times.values())}
    return dict(timers)


def compare(
    ours: dict[str, Timer], peers: dict[str, Timer], sequences: list[str], passes: int
) -> dict[str, float]:
    """Each one's residues a second. They take turns, so that noise falls on all alike."""
    best: dict[str, float] = {}
    for _ in range(passes):
        for label, timer in {**ours, **peers}.items():
            best[label] = max(best.get(label, 0), sum(map(len, sequences)) / timer(sequences))
        fastest = max(best[label] for label in peers)
        peers = {label: timer for label, timer in peers.items() if best[label] * BEHIND > fastest}
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="it needs a few chains of 950 residues or more")
    parser.add_argument("--recipe", choices=["esm", "esm-large"], default="esm")
    parser.add_argument("--residues", type=int, default=20_000, help="of proteins; others get half")
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--peers", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--sixteen", action="store_true", help="time 16 bits as well")
    parser.add_argument("--before", help="a psrsm binary without 8 bits, to time as well")
    parser.add_argument("--work", type=Path, default=ROOT / "target/encoder", help="kept for reuse")
    args = parser.parse_args()

    os.sched_setaffinity(0, first_cores(args.cores))
    work = args.work / args.recipe
    work.mkdir(parents=True, exist_ok=True)
    recipe = tomllib.loads((ROOT / f"shared/ensemble/recipes/{args.recipe}.toml").read_text())
    name, revision = recipe["channels"]["model"], recipe["channels"]["revision"]
    files = ["*.json", "*.txt", "*.safetensors"]
    folder = Path(snapshot_download(name, revision=revision, allow_patterns=files))
    models = {OURS: (small_model(work, args.recipe, 8), "")}
    if args.sixteen:
        models["psrsm, 16 bits"] = (small_model(work, args.recipe, 16), "")
    if args.before:
        models["before"] = (small_model(work, args.recipe, 16, args.before), args.before)
    sequences = [chain["seq"] for chain in read_chains(args.corpus)]
    loads = workloads(sequences, args.residues)

    one = min(sequences, key=lambda s: abs(len(s) - 300))
    header(f"One chain of {len(one)} residues", "Seconds", "Residues/s", "Peak MB")
    for label, (model, binary) in models.items():
        seconds = min(time_psrsm(model, binary, [one]) for _ in range(args.passes))
        peak = peak_megabytes(model, binary, [one])
        row(label, f"{seconds:.2f}", f"{len(one) / seconds:.0f}", f"{peak:.0f}")

    export(folder, work)
    # Of different lengths, so that each core gets a batch.
    probe = [
        s[: 200 - i] for i, s in enumerate([s for s in sequences if len(s) >= 200][: args.cores])
    ]
    peers = probe_peers(args.peers, folder, work, probe)
    ours: dict[str, Timer] = {label: partial(time_psrsm, *run) for label, run in models.items()}
    rates = [compare(ours, peers, load, args.passes) for load in loads.values()]
    header(f"{name}, residues/s", *(f"{k} ({sum(map(len, v))})" for k, v in loads.items()))
    for label in [*ours, *peers]:
        row(label, *(f"{rate[label]:.0f}" for rate in rates))
    leads = (rate[OURS] / max(rate[label] for label in peers) for rate in rates)
    row("8 bits over the fastest peer", *(f"{lead:.2f}x" for lead in leads))


if __name__ == "__main__":
    main()
