"""One member's training and prediction against oneDAL and LIBSVM, in turn, on the same cores.

psrsm's times are whole commands, medians of three; the peers' are `fit` and `predict` alone.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from harness import first_residues, header, psrsm_json, row, seconds, write_chains
from peers import ONE_MEMBER, Peer, fastest_dtype, member_rows

TEST_RESIDUES = 16_000


def measure(data: Path, folder: Path, size: int, with_libsvm: bool) -> None:
    chains = first_residues(data / "chains/train.jsonl.gz", size)
    held_out = first_residues(data / "chains/valid.jsonl.gz", TEST_RESIDUES)
    corpus = write_chains(folder / "train.jsonl", chains)
    test_corpus = write_chains(folder / "test.jsonl", held_out)
    model = folder / "model.psrsm"
    train = ("train", corpus, "-o", model, *ONE_MEMBER)

    seconds(*train, repeats=1)
    svm = psrsm_json("inspect", model)["recipe"]["svm"]
    q3 = psrsm_json("evaluate", "-m", model, test_corpus, "--no-homologues")["q3"]
    rows, test_rows = member_rows(model, chains), member_rows(model, held_out)
    dtype = fastest_dtype(svm["c"], svm["gamma"], rows)
    peers = [Peer("oneDAL", svm["c"], svm["gamma"], cores, dtype) for cores in (1, 2)]
    if with_libsvm:
        peers.append(Peer("LIBSVM", svm["c"], svm["gamma"]))

    for peer in peers:
        fit = peer.fit(rows, test_rows)
        assert fit
        peer_q3 = 100 * np.mean(fit.predictions == test_rows.labels)
        works = [
            ("train", seconds(*train, cores=peer.cores), fit.seconds),
            (
                "predict",
                seconds("predict", "-m", model, test_corpus, "--format", "fasta", cores=peer.cores),
                fit.predict_seconds,
            ),
        ]
        if size <= 50_000 and peer.name == "oneDAL":
            works.append(
                ("train, AVX2", seconds(*train, cores=peer.cores, isa="avx2"), fit.seconds)
            )
        for work, ours, theirs in works:
            row(
                work,
                f"{size:,}",
                peer.cores,
                f"{ours:.2f} s",
                f"{peer.name} ({peer.dtype}) {theirs:.1f} s",
                f"{theirs / ours:.1f}x",
                f"{q3:.2f} / {peer_q3:.2f}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chains/train.jsonl.gz and valid.jsonl.gz")
    parser.add_argument("--sizes", type=int, nargs="+", default=[50_000, 160_000])
    parser.add_argument("--no-libsvm", action="store_true", help="saves three minutes")
    args = parser.parse_args()
    header("Work", "Residues", "Cores", "psrsm", "Peer", "Ratio", "Q3, psrsm / peer")
    with tempfile.TemporaryDirectory() as folder:
        for size in args.sizes:
            # LIBSVM would take over half an hour on the larger size.
            measure(
                args.data, Path(folder), size, with_libsvm=size <= 50_000 and not args.no_libsvm
            )


if __name__ == "__main__":
    main()
