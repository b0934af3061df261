#!/usr/bin/env python3
"""Times `psrsm serve` against batch `psrsm predict` on the same chains, then overloads it.

Every client posts one chain at a time over HTTP, and every answer is compared with the batch's.
Needs Linux, for the server's memory.
"""

import argparse
import gzip
import http.client
import itertools
import json
import resource
import statistics
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import print_processor_once


@dataclass
class Chain:
    residues: int
    request: bytes
    answer: bytes


def ask(address: str, path: str, body: bytes | None = None) -> tuple[int, bytes, float]:
    """The status, the answer and the seconds that it took."""
    start = time.perf_counter()
    connection = http.client.HTTPConnection(address)
    connection.request("POST" if body else "GET", path, body)
    response = connection.getresponse()
    answer = response.read()
    connection.close()
    return response.status, answer, time.perf_counter() - start


def predict(address: str, chain: Chain) -> tuple[int, float]:
    status, answer, seconds = ask(address, "/v1/predict", chain.request)
    if status != 503 and (status, answer) != (200, chain.answer):
        raise SystemExit(f"wrong answer, status {status}: {answer[:200]!r}")
    return status, seconds


def spread(seconds: list[float]) -> str:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return f"p50 {1000 * cuts[49]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms"


def megabytes(pid: int) -> int:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * resource.getpagesize() // 1_000_000


def batch(psrsm: str, model: str, corpus: Path) -> tuple[list[Chain], float]:
    start = time.perf_counter()
    printed = subprocess.check_output([psrsm, "predict", "-m", model, corpus, "-f", "json"])
    seconds = time.perf_counter() - start
    first, *records, last = printed.splitlines()
    chains = [
        Chain(len(json.loads(line)["seq"]), line, b"\n".join([first, own.rstrip(b","), last, b""]))
        for line, own in zip(
            gzip.decompress(corpus.read_bytes()).splitlines(), records, strict=True
        )
    ]
    rate = sum(chain.residues for chain in chains) / seconds
    print(f"batch: {rate:.0f} residues/s")
    return chains, rate


def throughput(address: str, chains: list[Chain], clients: int, batch_rate: float) -> None:
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        results = list(pool.map(lambda chain: predict(address, chain), chains))
    rate = sum(chain.residues for chain in chains) / (time.perf_counter() - start)
    if any(status != 200 for status, _ in results):
        raise SystemExit(f"refused with only {clients} clients")
    latency = spread([seconds for _, seconds in results])
    print(f"{clients} clients: {rate:.0f} residues/s, {rate / batch_rate:.0%} of batch, {latency}")


def overload(address: str, pid: int, chains: list[Chain], batch_rate: float, seconds: int) -> None:
    """Offers ten times the batch's rate, at an even pace, whatever the server answers."""
    offers, health, memory, offered = [], [], list[int](), 0
    start = time.perf_counter()
    with ThreadPoolExecutor(1024) as pool:
        for chain in itertools.cycle(chains):
            elapsed = time.perf_counter() - start
            if elapsed > seconds:
                break
            if elapsed > len(memory) / 5:
                memory.append(megabytes(pid))
                health.append(pool.submit(ask, address, "/healthz"))
            time.sleep(max(0.0, offered / (10 * batch_rate) - elapsed))
            offers.append(pool.submit(predict, address, chain))
            offered += chain.residues
    results = [offer.result() for offer in offers]
    print(f"overload at {offered / seconds / batch_rate:.1f} times the batch's rate:")
    for code, count in sorted(Counter(status for status, _ in results).items()):
        print(f"  {count} x {code}, {spread([s for status, s in results if status == code])}")
    healthy = [s for status, _, s in (check.result() for check in health) if status == 200]
    print(f"  health answered {len(healthy)} of {len(health)} times, {spread(healthy)}")
    quarter = len(memory) // 4
    peaks = [max(memory[n * quarter : (n + 1) * quarter]) for n in range(4)]
    print(f"  peak memory in each quarter: {peaks} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path, help="a gzipped corpus of a few hundred chains")
    parser.add_argument("--psrsm", default="target/release/psrsm")
    parser.add_argument("--overload-seconds", type=int, default=20)
    args = parser.parse_args()

    print_processor_once()
    chains, rate = batch(args.psrsm, args.model, args.corpus)
    command = [args.psrsm, "serve", "-m", args.model, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            address = server.stderr.readline().strip().rpartition("://")[2]
            throughput(address, chains[:40], 1, rate)
            throughput(address, chains, 64, rate)
            overload(address, server.pid, chains, rate, args.overload_seconds)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
