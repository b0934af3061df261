"""Trains one member of each bin of a large corpus, and projects the whole recipe from them."""

import argparse
import json
import tempfile
import time
from pathlib import Path

from harness import header, psrsm_json, row, start

MEMBERS = 12


def peak_bytes(pid: int) -> int:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM"):
            return 1024 * int(line.split()[1])
    return 0


def train(*args: object) -> tuple[float, int, int]:
    """Wall time, and the peak memory of the coordinator and of its largest worker."""
    began = time.perf_counter()
    process = start("train", *args)
    coordinator = worker = 0
    while process.poll() is None:
        try:
            coordinator = max(coordinator, peak_bytes(process.pid))
            for children in Path(f"/proc/{process.pid}/task").glob("*/children"):
                worker = max([worker, *map(peak_bytes, map(int, children.read_text().split()))])
        except (FileNotFoundError, ProcessLookupError):
            pass
        time.sleep(0.05)
    if process.returncode != 0:
        raise SystemExit("psrsm train failed")
    return time.perf_counter() - began, coordinator, worker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.psrsm"
        # One single-threaded worker a core, so that a worker's peak is that of one task.
        cores = psrsm_json("train", corpus, "-o", model, "--dry-run")["cores"]
        job = (corpus, "-o", model, "--members", 1, "--workers", cores, "--threads", 1)
        estimate = psrsm_json("train", *job, "--dry-run")
        wall, coordinator, worker = train(*job)
        tasks = json.loads(Path(f"{model}.run/timings.json").read_text())["tasks"]
        members = sum(path.stat().st_size for path in Path(f"{model}.run/results").iterdir())
        size = model.stat().st_size

    header("Task", "Core-seconds", "Estimate")
    for task in sorted(tasks, key=lambda task: str(task["name"])):
        row(task["name"], f"{task['core_seconds']:.0f}", f"{task['estimated_core_seconds']:.0f}")
    work = sum(task["core_seconds"] for task in tasks)
    header("Figure", "Measured", "Estimate")
    row("Wall time", f"{wall:.0f} s", f"{estimate['seconds']:.0f} s")
    row("Core-seconds", f"{work:.0f}", f"{estimate['core_seconds']:.0f}")
    row("A worker's peak", f"{worker / 1e6:.0f} MB", f"{estimate['task_bytes'] / 1e6:.0f} MB")
    row("The coordinator's peak", f"{coordinator / 1e6:.0f} MB", "")
    row(
        f"Projected: {MEMBERS} members a bin, {cores} cores",
        f"{MEMBERS * work / cores / 3600:.2f} h",
        "",
    )
    row(
        "Projected: the model",
        f"{(size + (MEMBERS - 1) * members) / 1e6:.0f} MB",
        "",
    )


if __name__ == "__main__":
    main()
