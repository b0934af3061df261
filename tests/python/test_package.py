"""The installed package, against the command that it installs."""

import gzip
import io
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import tempfile
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy
import pandas
import psrsm
import safetensors.numpy
import scipy.stats
from Bio import Seq, SeqIO, SeqRecord

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TRAIN, TEST, FASTA = (EXAMPLES / name for name in ("train.jsonl.gz", "test.jsonl.gz", "test.fasta"))
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def command(*args):
    words = ["psrsm", "--quiet", *map(str, args)]
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def chains(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def states(sequence):
    return psrsm.predict(sequence)[0].ss


class InScratch(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))


class Builtin(InScratch):
    def test_every_kind_of_input_gives_the_commands_bytes(self):
        Path("two.fasta").write_text(f">sp|P0CG48|UBC a, b\n{UBIQUITIN}\n>=1\n{UBIQUITIN[:30]}\n")
        expected = command("predict", "two.fasta", "-f", "json")
        with open("two.fasta") as file:
            records = list(SeqIO.parse(file, "fasta"))
        for given in [
            "two.fasta",
            [Path("two.fasta")],
            Path("two.fasta").read_text(),
            io.StringIO(Path("two.fasta").read_text()),
            iter(records),
        ]:
            self.assertEqual(psrsm.predict(given).to_text("json"), expected)
        first = json.loads(expected)["chains"][0]
        for given in [UBIQUITIN, [UBIQUITIN.lower()], {"a": UBIQUITIN}, records[0], records[0].seq]:
            own = psrsm.predict(given)[0]
            self.assertEqual(
                [own.ss, own.ss8, own.structural_class],
                [first[key] for key in ("ss", "ss8", "class")],
            )
        for key in ("probabilities", "p_disorder", "confidence"):
            numpy.testing.assert_array_equal(getattr(own, key), numpy.float32(first[key]))
        self.assertEqual(len(psrsm.predict([])), 0)

    def test_results_become_frames_pictures_files_and_pickles(self):
        results = psrsm.predict({"=<b>": UBIQUITIN, "007": UBIQUITIN[:30]})
        results.write("p.csv")
        written, frame = pandas.read_csv("p.csv"), results.to_frame()
        pandas.testing.assert_frame_equal(
            frame.iloc[:, 1:], written.iloc[:, 1:], check_dtype=False, atol=6e-4
        )
        self.assertEqual(list(results.to_frame("summary").id), ["=<b>", "007"])
        self.assertEqual(
            list(results[:1].to_frame("segments").start), [own[0] for own in results[0].segments]
        )
        self.assertEqual(len(results["007"].to_frame()), 30)
        self.assertIn("=&lt;b&gt;", results._repr_html_())
        self.assertEqual(
            pickle.loads(pickle.dumps(results)).to_text("json"), results.to_text("json")
        )
        Path("notes.txt").write_text("mine")
        self.assertRaisesRegex(psrsm.Error, "not replaced", results.write, "notes.txt")

    def test_a_bad_item_is_an_error_and_a_bad_record_a_warning(self):
        gene = "ACGTACGTACGTTTGA"
        self.assertRaisesRegex(
            psrsm.Error, "query_2: this is DNA", psrsm.predict, [UBIQUITIN, gene]
        )
        self.assertRaisesRegex(
            psrsm.Error, "absent.fasta: No such file", psrsm.predict, "absent.fasta"
        )
        self.assertRaisesRegex(
            TypeError, "b is float", psrsm.predict, {"a": "MKV", "b": float("nan")}
        )
        self.assertRaisesRegex(psrsm.Error, "not a psrsm", psrsm.load, FASTA)
        with self.assertWarnsRegex(psrsm.InputWarning, "chain gene: this is DNA") as caught:
            self.assertEqual(len(psrsm.predict(f">a\nMKVLAW\n>gene\n{gene}")), 1)
        self.assertEqual(caught.filename, __file__)

    def test_names_are_never_mistaken(self):
        os.mkdir("base")
        record = SeqRecord.SeqRecord(Seq.Seq("MKV"), id="P1", description="P10 homolog")
        results = psrsm.predict(record)
        self.assertEqual((results[0].description, "P1" in results), ("P10 homolog", True))
        self.assertRaisesRegex(psrsm.Error, "have the id P1", psrsm.predict, [record, record])
        self.assertRaisesRegex(psrsm.Error, "'seqs' is no file", psrsm.predict, [FASTA, "seqs"])

    def test_a_warning_goes_to_the_thread_whose_input_it_is(self):
        with warnings.catch_warnings(), ThreadPoolExecutor(2) as pool:
            warnings.simplefilter("error", psrsm.InputWarning)
            for _ in range(3):
                clean = pool.submit(psrsm.predict, UBIQUITIN * 4)
                time.sleep(0.03)
                mixed = pool.submit(psrsm.predict, f">a\n{UBIQUITIN}\n>gene\nACGTACGTACGTTTGA")
                self.assertIsNone(clean.exception())
                self.assertIsInstance(mixed.exception(), psrsm.InputWarning)

    def test_other_threads_run_and_ctrl_c_stops_it(self):
        def interrupt():
            time.sleep(0.5)
            os.kill(os.getpid(), signal.SIGINT)

        # A script's `&` has the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        states("MKV")
        hours = [UBIQUITIN[cut:] * repeats for cut in range(60) for repeats in range(400, 420)]
        threading.Thread(target=interrupt).start()
        self.assertRaises(KeyboardInterrupt, psrsm.predict, hours)
        self.assertEqual(len(states("MKV")), 3)

    def test_a_forked_process_predicts_too(self):
        expected = states(UBIQUITIN)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.apply_async(states, [UBIQUITIN]).get(120), expected)


class Training(InScratch):
    def test_a_pickled_model_stays_the_same_model(self):
        model = psrsm.train(TEST, "m", members=1)
        pickled = pickle.dumps(model)
        self.assertEqual(pickle.loads(pickled).info, model.info)
        psrsm.train(TEST, "m", members=2)
        self.assertRaisesRegex(psrsm.Error, "another model", pickle.loads, pickled)

    def test_it_trains_and_evaluates_as_the_command_does(self):
        command("train", TRAIN, "-o", "expected", "-t", 2, "-r", 40, "--bins", 150, "--seed", 3)
        model = psrsm.train(TRAIN, "model", members=2, features=40, bins=[150], seed=3)
        self.assertEqual(Path("model").read_bytes(), Path("expected").read_bytes())
        self.assertEqual(model.info, json.loads(command("inspect", "model", "--json")))
        scores = json.loads(command("evaluate", "-m", "model", TEST, "--json", "--no-homologues"))
        self.assertEqual(psrsm.evaluate(TEST, model=model, homologues=False), scores)
        self.assertRaisesRegex(psrsm.Error, "unknown field `gama`", psrsm.train, TRAIN, "m", gama=1)

    def test_the_paired_interval_is_scipys(self):
        for name, features in (("a", 40), ("b", 24)):
            psrsm.train(TEST, name, members=1, features=features, bins=[]).predict(TRAIN).write(
                f"{name}.json"
            )
        scores = psrsm.evaluate(TRAIN, predictions="a.json", baseline="b.json", report="r.html")
        pairs, own = scores["difference"]["per_chain"], scores["difference"]["q3"]
        sizes = numpy.array([chain["residues"] for chain in scores["per_chain"]])
        gains = sizes * [pair["q3"] - pair["baseline_q3"] for pair in pairs]
        low, high = scipy.stats.bootstrap(
            (gains, sizes),
            lambda gains, sizes, axis: gains.sum(axis) / sizes.sum(axis),
            paired=True,
            method="percentile",
            n_resamples=50_000,
            rng=0,
        ).confidence_interval
        print(f"\npsrsm {own['low']:.3f} to {own['high']:.3f}; SciPy {low:.3f} to {high:.3f}")
        numpy.testing.assert_allclose(
            [own["low"], own["high"]], [low, high], atol=0.05 * (high - low)
        )

    def test_embeddings_give_one_model_from_any_mapping_or_file(self):
        letters = numpy.random.default_rng(0).normal(size=(128, 6)).astype(numpy.float16)
        arrays = {own["id"]: letters[list(own["seq"].encode())] for own in chains(TEST)}
        numpy.savez("plain.npz", **{id: array.astype(">f8") for id, array in arrays.items()})
        numpy.savez_compressed(
            "small.npz", **{id: numpy.asfortranarray(own) for id, own in arrays.items()}
        )
        safetensors.numpy.save_file(arrays, "all.safetensors")
        Path("recipe.toml").write_text("base = 'embeddings'\nsamples = 200\n[channels]\nhidden = 8")
        with h5py.File("all.h5", "w") as file:
            file.update(arrays)
            sources = [arrays, file, "plain.npz", "small.npz", Path("all.safetensors")]
            models = [
                psrsm.train(TEST, f"m{n}", recipe="recipe.toml", embeddings=own)
                for n, own in enumerate(sources)
            ]
            self.assertEqual(len({model.info["checksum"] for model in models}), 1)
            expected = command("predict", "-m", "m0", FASTA, "--embeddings", "small.npz")
            self.assertEqual(models[0].predict(FASTA, embeddings=file).to_text("horiz"), expected)
            with self.assertRaisesRegex(psrsm.Error, "chain a: there is no array"):
                models[0].predict({"a": "MKV"}, embeddings=file)
