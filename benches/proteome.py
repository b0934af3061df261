"""Predicts the UniProt proteins of Debian's mmseqs2-examples, and measures how that scales.

same     every record is accounted for, and kills, shards and remote workers change no byte
scaling  memory, a second worker, and what resuming and distributing cost
human    a human proteome's time for each built-in model, projected from a sample
"""

import argparse
import gzip
import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import header, psrsm, row, start, timed

PROTEINS = Path("/usr/share/doc/mmseqs2/example-data/DB.fasta.gz")
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
HUMAN_RESIDUES = 11_400_000
# Two layers of the smallest ESM-2 and a small projection, so that psrsm's own overheads show.
RECIPE = """base = "esm"
samples = 1000
features = 16
[channels]
model = "facebook/esm2_t6_8M_UR50D"
layers = [2]
networks = 1
hidden = 32
dilations = [1]
"""


def read_records() -> list[str]:
    return [
        f">{text}\n"
        for text in f"\n{gzip.decompress(PROTEINS.read_bytes()).decode()}".split("\n>")[1:]
    ]


def residues(records: list[str]) -> int:
    return sum(len("".join(record.splitlines()[1:])) for record in records)


def write(path: Path, records: list[str]) -> Path:
    path.write_text("".join(records))
    return path


def train(work: Path) -> Path:
    (work / "recipe.toml").write_text(RECIPE)
    model = work / "model.psrsm"
    psrsm("train", EXAMPLES / "train.jsonl.gz", "--recipe", work / "recipe.toml", "-o", model)
    return model


def wait_until(condition: Callable[[], bool], process: subprocess.Popen[str]) -> None:
    while not condition():
        if process.poll() is not None:
            raise SystemExit("the prediction ended before it could be disturbed")
        time.sleep(0.02)


def share_done(output: Path) -> float:
    run = Path(f"{output}.run")
    listed = run / "prediction.keys"
    keys = set(re.findall(r"result (\w{64})", listed.read_text() if listed.exists() else ""))
    return sum((run / "results" / key).exists() for key in keys) / max(len(keys), 1)


def kill_at(share: float, output: Path, *command: object) -> None:
    process = start(*command, "-o", output)
    wait_until(lambda: share_done(output) >= share, process)
    process.kill()
    process.wait()


def on_workers(count: int, kills: int, output: Path, *command: object) -> None:
    coordinator = start(*command, "-o", output, "--listen", "127.0.0.1", "--workers", 0)
    access = Path(f"{output}.run/access.json")
    wait_until(access.exists, coordinator)
    workers = [start("worker", "--join", access, "--threads", 1) for _ in range(count)]
    if kills:
        wait_until(lambda: share_done(output) >= 0.3, coordinator)
        workers.pop().kill()
    if any(process.wait() != 0 for process in [coordinator, *workers]):
        raise SystemExit("the coordinator or a worker failed")


def same(work: Path, records: list[str]) -> None:
    command = ["predict", "-m", train(work), write(work / "in.fasta", records), "-f", "tsv"]
    out = work / "out"
    out.mkdir()
    for share in (0.15, 0.4, 0.65):
        kill_at(share, out / "killed", *command)
    last = [os.environ["PSRSM"], *map(str, command), "-o", str(out / "killed")]
    log = subprocess.run(last, stderr=subprocess.PIPE, text=True, check=True).stderr
    expected = (out / "killed").read_text()

    shards = [psrsm(*command, "--shard", f"{index}/4") for index in range(4)]
    joined = shards[0] + "".join(shard.partition("\n")[2] for shard in shards[1:])
    on_workers(2, 1, out / "remote", *command)
    predicted = dict.fromkeys(re.findall(r"^(\S+)\t1\t", expected, re.MULTILINE))
    ids = [record[1:].split()[0] for record in records]
    skipped = [id for id in ids if id not in predicted]
    checks = {
        "the input's order": list(predicted) == [id for id in ids if id in predicted],
        "every other record is named": all(f"chain {id}: " in log for id in skipped),
        "4 shards give the bytes of three kills": joined == expected,
        "so do 2 workers, of which one is killed": (out / "remote").read_text() == expected,
        "only the outputs are left": sorted(os.listdir(out)) == ["killed", "remote"],
    }
    header("Check", "Holds")
    row(f"{len(predicted)} predicted and {len(skipped)} skipped", f"{residues(records)} residues")
    row("the shards' residues", [shard.count("\n") - 1 for shard in shards])
    for name, holds in checks.items():
        row(name, holds)
    if not all(checks.values()):
        raise SystemExit("a check failed")


def peak_megabytes(*command: object) -> float:
    # A child of ours would inherit our own peak.
    words = ["/usr/bin/time", "-f", "%M", os.environ["PSRSM"], "--quiet", *map(str, command)]
    report = subprocess.run(words, stderr=subprocess.PIPE, text=True, check=True).stderr
    return int(report.split()[-1]) * 1024 / 1e6


def scaling(work: Path, records: list[str]) -> None:
    model, out = train(work), work / "out.fasta"
    command = ["predict", "-m", model, write(work / "in.fasta", records)]
    tenth = ["predict", "-m", model, write(work / "tenth.fasta", records[::10])]
    classes = work / "class.psrsm"
    psrsm("class", "train", EXAMPLES / "classes.tsv", "--generations", 0, "-o", classes)

    def interrupted() -> None:
        kill_at(0.5, out, *command)
        psrsm(*command, "-o", out)

    # It predicts the same chains in batches, with no tasks and no run directory.
    plain = timed(lambda: psrsm("class", "predict", "-m", classes, "--ss-model", *command[2:]))
    peaks = [peak_megabytes(*tenth, "-o", out)]
    whole = timed(lambda: peaks.append(peak_megabytes(*command, "-o", out)))
    resumed = timed(interrupted)
    one, two = (timed(partial(on_workers, n, 0, out, *command)) for n in (1, 2))
    header(f"{len(records)} chains, {residues(records)} residues", "Measured", "Ratio")
    row("peak memory, against a tenth of them", f"{peaks[1]:.0f} MB", f"{peaks[1] / peaks[0]:.2f}")
    row("resumable, against plain batches", f"{whole:.1f} s", f"{whole / plain:.3f}")
    row("killed halfway and resumed, against whole", f"{resumed:.1f} s", f"{resumed / whole:.3f}")
    row("two remote workers, against whole", f"{two:.1f} s", f"{two / whole:.3f}")
    row("one remote worker, against two", f"{one:.1f} s", f"{one / two:.2f}")


def human(work: Path, records: list[str]) -> None:
    header("Model", "Sample", "Mean length", "Residues/s", "Projection: a human proteome")
    for name, share in (("base", 1), ("large", 4)):
        sample = records[: len(records) // share]
        psrsm("predict", "--builtin", name, write(work / "one.fasta", [">a\nMKVLAW\n"]))
        command = (
            "predict",
            "--builtin",
            name,
            write(work / "sample.fasta", sample),
            "-f",
            "summary",
        )
        began, count = time.perf_counter(), residues(sample)
        psrsm(*command)
        rate = count / (time.perf_counter() - began)
        hours = HUMAN_RESIDUES / rate / 3600
        row(name, f"{count} residues", count // len(sample), f"{rate:.0f}", f"{hours:.1f} hours")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = {"same": same, "scaling": scaling, "human": human}
    parser.add_argument("part", choices=parts)
    parser.add_argument("--chains", type=int, help="a random sample of this many [default: all]")
    args = parser.parse_args()
    records = read_records()
    if args.chains:
        records = random.Random(0).sample(records, args.chains)
    with tempfile.TemporaryDirectory() as work:
        parts[args.part](Path(work), records)


if __name__ == "__main__":
    main()
