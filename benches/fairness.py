"""Times one ubiquitin on a server that ten clients load with the costliest requests it allows."""

import argparse
import contextlib
import http.client
import json
import os
import statistics
import subprocess
import threading
import time
from pathlib import Path

from harness import header, row

UBIQUITIN = (
    Path(__file__).resolve().parents[1] / "worker/src/serve/page/example.fasta"
).read_text()
CLIENTS = 10


def fasta(chains: int, length: int) -> str:
    sequence = (UBIQUITIN.split()[-1] * (length // 76 + 1))[:length]
    return "".join(f">{number}\n{sequence}\n" for number in range(chains))


def post(connection: http.client.HTTPConnection, body: str) -> int:
    connection.request("POST", "/v1/predict", body)
    with connection.getresponse() as response:
        response.read()
        return response.status


def latencies(address: str, count: int) -> list[float]:
    connection, times = http.client.HTTPConnection(address), []
    for _ in range(count):
        time.sleep(0.15)
        began = time.perf_counter()
        if post(connection, UBIQUITIN) != 200:
            raise SystemExit("ubiquitin was refused")
        times.append(time.perf_counter() - began)
    return times


def under_load(address: str, body: str, count: int) -> list[float]:
    def load(connection: http.client.HTTPConnection) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException):
            while not done.is_set():
                status = post(connection, body)
                statuses.add(status)
                time.sleep(status == 503)

    done, statuses = threading.Event(), set[int]()
    connections = [http.client.HTTPConnection(address) for _ in range(CLIENTS)]
    for connection in connections:
        connection.connect()
        threading.Thread(target=load, args=[connection], daemon=True).start()
    times = latencies(address, count)
    done.set()
    for connection in connections:
        connection.sock.shutdown(2)
    if statuses - {200, 503}:
        raise SystemExit(f"the load was refused with {statuses}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builtin", default="base")
    parser.add_argument("--count", type=int, default=30, help="ubiquitins under each load")
    args = parser.parse_args()
    command = [os.environ["PSRSM"], "serve", "--builtin", args.builtin, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            address = (
                next(own for own in server.stderr if "serving model" in own).split("//")[1].strip()
            )
            connection = http.client.HTTPConnection(address)
            connection.request("GET", "/v1/model")
            limits = json.load(connection.getresponse())["limits"]
            most, charge = limits["request_residues"], limits["chain_charge"]
            idle = statistics.median(latencies(address, args.count))
            header("Each client sends", "Median", "Slowest", "The slowest over the idle time")
            row("nothing", f"{1000 * idle:.0f} ms", "", "")
            for chains, length in [
                (1, limits["chain_residues"]),
                (most // (1022 + charge), 1022),
                (most // (1 + charge), 1),
                (2048, 1),
                (1, limits["short_residues"]),
                (1, 120),
                (1, 76),
                (1, 1),
            ]:
                times = under_load(address, fasta(chains, length), args.count)
                cells = (f"{1000 * own:.0f} ms" for own in (statistics.median(times), max(times)))
                row(f"{chains} x {length} residues", *cells, f"{max(times) / idle:.1f}")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
