"""One member's training and prediction against oneDAL and LIBSVM, in turn, on the same cores.

psrsm's times are whole commands, as medians; the peers' are `fit` and `predict` alone.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from harness import (
    BEFORE_COLUMNS,
    against_before,
    binaries,
    first_residues,
    header,
    processor,
    psrsm_json,
    row,
    seconds,
    seconds_in_turns,
    write_chains,
)
from peers import ONE_MEMBER, Peer, fastest_dtype, member_rows

TEST_RESIDUES = 16_000


def measure(args: argparse.Namespace, folder: Path, size: int) -> None:
    chains = first_residues(args.data / "chains/train.jsonl.gz", size)
    held_out = first_residues(args.data / "chains/valid.jsonl.gz", TEST_RESIDUES)
    corpus = write_chains(folder / "train.jsonl", chains)
    test_corpus = write_chains(folder / "test.jsonl", held_out)
    # Each binary predicts with the model that it wrote.
    models = {binary: folder / f"{at}.psrsm" for at, binary in enumerate(binaries(args.before))}
    train = {binary: ("train", corpus, "-o", path, *ONE_MEMBER) for binary, path in models.items()}
    predict = {
        binary: ("predict", "-m", path, test_corpus, "--format", "fasta")
        for binary, path in models.items()
    }
    works: list[tuple[str, Mapping[str, Sequence[object]], str]]
    works = [("train", train, ""), ("predict", predict, "")]
    if size <= 50_000 and processor().endswith("avx512"):
        works.append(("train, AVX2", train, "avx2"))

    model = folder / "0.psrsm"
    seconds("train", corpus, "-o", model, *ONE_MEMBER, repeats=1)
    q3 = psrsm_json("evaluate", "-m", model, test_corpus, "--no-homologues")["q3"]
    peers: list[tuple[int, Peer | None]] = [(1, None), (2, None)]
    if not args.no_peers:
        svm = psrsm_json("inspect", model)["recipe"]["svm"]
        rows, test_rows = member_rows(model, chains), member_rows(model, held_out)
        dtype = fastest_dtype(svm["c"], svm["gamma"], rows)
        peers = [(cores, Peer("oneDAL", svm["c"], svm["gamma"], cores, dtype)) for cores in (1, 2)]
        # LIBSVM would take over half an hour on the larger size.
        if size <= 50_000 and not args.no_libsvm:
            peers.append((1, Peer("LIBSVM", svm["c"], svm["gamma"])))

    for cores, peer in peers:
        fit = peer.fit(rows, test_rows) if peer else None
        for work, commands, isa in works:
            times = seconds_in_turns(commands, cores, isa, args.repeats)
            cells = [work, f"{size:,}", cores, f"{times[0]:.3f} s", *against_before(times)]
            if peer and fit:
                theirs = fit.predict_seconds if work == "predict" else fit.seconds
                peer_q3 = 100 * np.mean(fit.predictions == test_rows.labels)
                cells.append(f"{peer.name} ({peer.dtype}) {theirs:.1f} s")
                cells += [f"{theirs / times[0]:.1f}x", f"{q3:.2f} / {peer_q3:.2f}"]
            row(*cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz and valid.jsonl.gz")
    parser.add_argument("--sizes", type=int, nargs="+", default=[50_000, 160_000])
    parser.add_argument("--repeats", type=int, default=3, help="of each psrsm command")
    parser.add_argument("--before", metavar="BINARY", help="an earlier psrsm, timed in turns")
    parser.add_argument("--no-libsvm", action="store_true", help="saves three minutes")
    parser.add_argument("--no-peers", action="store_true", help="times psrsm alone")
    args = parser.parse_args()
    before = BEFORE_COLUMNS if args.before else []
    peer = [] if args.no_peers else ["Peer", "Ratio", "Q3, psrsm / peer"]
    header("Work", "Residues", "Cores", "psrsm", *before, *peer)
    with tempfile.TemporaryDirectory() as folder:
        for size in args.sizes:
            measure(args, Path(folder), size)


if __name__ == "__main__":
    main()
