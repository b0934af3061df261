"""The web page on a model that needs profiles, and the reports."""

import gzip
import json
import re

from browser import DROP, OVERFLOW, PHONE, PageTest
from harness import BINARY, CORPUS, PSSM, ROOT, SCRATCH, class_model, model, predict, run, serve
from playwright.sync_api import expect

CUT_OFF = """[...document.querySelectorAll(".scroll, .card")]
    .filter((own) => own.scrollWidth > own.clientWidth + 1).map((own) => own.innerText)"""


class Profiles(PageTest):
    def test_the_keyboard_alone_gets_from_the_example_to_a_download(self) -> None:
        self.page.goto(self.url)
        self.press("Tab", "Tab", "Tab", "Tab", "Enter")
        expect(self.page.locator("#result-title")).to_be_focused()
        expect(self.picture).to_contain_text("MQIFVKTLTG")
        with self.page.expect_download() as download:
            self.press("Tab", "Enter")
        self.assertEqual(download.value.suggested_filename, "ubiquitin.svg")

    def test_a_dropped_file_downloads_as_the_command_line_prints_it(self) -> None:
        self.page.goto(self.url)
        self.page.evaluate(DROP, [[PSSM.name, PSSM.read_text()]])
        for name in [
            "svg",
            "horiz",
            "ss2",
            "fasta",
            "tsv",
            "json",
            "csv",
            "segments",
            "gff3",
            "summary",
        ]:
            self.assertEqual(self.download("Download this chain", name), predict(PSSM, name))

    def test_a_class_model_adds_the_class(self) -> None:
        classes = class_model()
        table = run(BINARY, "class", "predict", "-m", classes, "--ss-model", model(), PSSM)
        with serve("--class-model", classes) as url:
            self.page.goto(url)
            self.page.get_by_role("button", name="Try an example").click()
            expect(self.picture).to_contain_text(f"structural class {table.split()[-1]}")
            expect(self.page.locator("#class")).to_contain_text(
                f"Predicted structural class: {table.split()[-1]}"
            )

    def test_a_gzipped_corpus_fits_a_phone(self) -> None:
        self.page.set_viewport_size({"width": PHONE, "height": 740})
        self.page.goto(self.url)
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Choose files").click()
        chooser.value.set_files(CORPUS)
        expect(self.picture).to_be_visible()
        self.page.get_by_label("Chain to show").select_option(index=2)
        expect(self.picture).to_contain_text(json.loads(predict(CORPUS, "json"))["chains"][2]["id"])
        self.assertLessEqual(int(self.picture.get_attribute("width") or ""), PHONE)
        self.assertLessEqual(self.page.evaluate(OVERFLOW), 0)

        self.page.get_by_label("Paste or drop").fill(PSSM.read_text())
        self.page.get_by_role("button", name="Predict", exact=True).click()
        expect(self.picture).to_contain_text("query")

    def test_an_id_stays_text(self) -> None:
        record = json.loads(gzip.decompress(CORPUS.read_bytes()).splitlines()[0])
        record["id"] = '"><b id="markup">&amp;'
        self.page.goto(self.url)
        self.submit(2 * (json.dumps(record) + "\n"))
        expect(self.picture).to_contain_text(record["id"])
        self.submit(json.dumps({"id": record["id"], "seq": "MK"}))
        expect(self.alert).to_contain_text('<b id="markup">')
        expect(self.page.locator("#markup")).to_have_count(0)

    def test_warnings_are_shown_until_the_next_prediction(self) -> None:
        record = gzip.decompress(CORPUS.read_bytes()).decode().splitlines()[0]
        bad = json.dumps({"id": "<b>gene", "seq": "CGCGAATTCGCG"})
        warnings = self.page.get_by_role("list", name="Warnings")
        self.page.goto(self.url)
        self.submit(f"{record}\n{bad}")
        expect(warnings).to_contain_text("Skipped line 2, chain <b>gene: this is DNA")
        expect(warnings).to_be_in_viewport()
        expect(self.page.get_by_role("status")).to_contain_text("1 chain; skipped 1 record")
        self.submit(record)
        expect(self.picture).to_be_visible()
        expect(warnings).to_be_hidden()

    def test_errors_say_what_to_do(self) -> None:
        token = SCRATCH / "token"
        token.write_text("open-sesame")
        with serve("--token-file", token) as url:
            self.page.goto(url)
            self.submit("")
            expect(self.alert).to_contain_text("try the example")
            self.submit(PSSM.read_text())
            expect(self.alert).to_contain_text("needs an access token")
            self.page.keyboard.type("open-sesame\n")
            expect(self.picture).to_be_visible()
            self.submit("        1 mqifvktltg\u00a0ktitle")
            expect(self.alert).to_contain_text("send the protein's PSI-BLAST PSSM")
            expect(self.alert).not_to_contain_text("--")
            expect(self.picture).to_be_hidden()
        self.submit(">bare\nMKV")
        expect(self.alert).to_contain_text("The server did not answer")

    def test_the_reports_are_one_file_each_and_cut_off_nothing_on_a_phone(self) -> None:
        report, classes = SCRATCH / "report.html", SCRATCH / "classes.html"
        corpus, flags = ROOT / "examples/train.jsonl.gz", ("--cross-bins", "--no-homologues")
        run(
            BINARY,
            "evaluate",
            "-m",
            model(),
            corpus,
            "--baseline",
            model(),
            *flags,
            "--report",
            report,
        )
        run(
            BINARY,
            "class",
            "cv",
            ROOT / "examples/classes.tsv",
            "--generations",
            "0",
            "--report",
            classes,
        )
        self.page.set_viewport_size({"width": PHONE, "height": 740})
        for file, terms in [
            (report, ["Residues whose state", "Segment overlap", "a bin:", "A member is"]),
            (classes, ["Matthews"]),
        ]:
            self.page.goto(file.as_uri())
            for term in terms:
                expect(self.page.locator("main")).to_contain_text(term)
            self.assertEqual(self.page.evaluate(CUT_OFF), [])
            self.assertLessEqual(self.page.evaluate(OVERFLOW), 0)
        self.assertEqual(self.requests, [report.as_uri(), classes.as_uri()])

    def test_the_page_follows_a_server_that_restarts_with_another_model(self) -> None:
        with serve() as url:
            self.page.goto(url)
            expect(self.page.locator("#hint")).to_contain_text("PSSM")
        with serve(builtin=True, address=url.removeprefix("http://")):
            self.page.get_by_role("button", name="Try an example").click()
            expect(self.page.get_by_label("Paste or drop")).to_have_value(re.compile("^>ubiquitin"))
            expect(self.page.locator("#hint")).to_contain_text("FASTA")
            expect(self.page.locator("#model")).to_contain_text("9,709 chains")
