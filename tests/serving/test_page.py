"""The web page and the report, in headless Chromium."""

import gzip
import json
import shutil
import unittest

from harness import BINARY, CORPUS, PSSM, SCRATCH, class_model, model, predict, run, serve
from playwright.sync_api import Browser, expect, sync_playwright

PHONE = 360
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class Pages(unittest.TestCase):
    browser: Browser
    url: str

    @classmethod
    def setUpClass(cls) -> None:
        chromium = shutil.which("chromium")
        assert chromium, "needs chromium on PATH"
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=chromium)
        cls.url = cls.enterClassContext(serve())
        expect.set_options(timeout=120_000)

    def setUp(self) -> None:
        self.page = self.enterContext(self.browser.new_page())
        self.page.set_default_timeout(120_000)
        self.requests: list[str] = []
        self.faults: list[str] = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.picture = self.page.get_by_role("img")
        self.alert = self.page.get_by_role("alert")

    def tearDown(self) -> None:
        self.assertEqual(self.faults, [])
        own = ("http://127.0.0.1:", "blob:", "data:", "file:")
        self.assertEqual([url for url in self.requests if not url.startswith(own)], [])

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def submit(self, text: str) -> None:
        self.page.get_by_label("Paste or drop").fill(text)
        self.press("Control+Enter")

    def test_the_keyboard_alone_gets_from_the_example_to_a_download(self) -> None:
        self.page.goto(self.url)
        self.press("Tab", "Tab", "Tab", "Tab", "Enter")
        expect(self.picture).to_contain_text("MQIFVKTLTG")
        with self.page.expect_download() as download:
            self.press("Tab", "Enter")
        self.assertEqual(download.value.suggested_filename, "ubiquitin.svg")

    def test_a_dropped_file_downloads_as_the_command_line_prints_it(self) -> None:
        self.page.goto(self.url)
        self.page.evaluate(DROP, [PSSM.name, PSSM.read_text()])
        for name in ["svg", "horiz", "ss2", "fasta", "tsv", "json"]:
            with self.page.expect_download() as download:
                self.page.get_by_role("link", name=name, exact=True).click()
            self.assertEqual(download.value.path().read_text(), predict(PSSM, name))

    def test_a_class_model_adds_the_class(self) -> None:
        classes = class_model()
        table = run(BINARY, "class", "predict", "-m", classes, "--ss-model", model(), PSSM)
        with serve("--class-model", classes) as url:
            self.page.goto(url)
            self.page.get_by_role("button", name="Try an example").click()
            expect(self.picture).to_contain_text(f"structural class {table.split()[-1]}")
            expect(self.page.locator("#class")).to_contain_text(table.split()[-1])

    def test_a_gzipped_corpus_fits_a_phone(self) -> None:
        self.page.set_viewport_size({"width": PHONE, "height": 740})
        self.page.goto(self.url)
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Choose a file").click()
        chooser.value.set_files(CORPUS)
        expect(self.picture).to_be_visible()
        self.page.get_by_label("Chain to show").select_option(index=2)
        expect(self.picture).to_contain_text(json.loads(predict(CORPUS, "json"))["chains"][2]["id"])
        self.assertLessEqual(int(self.picture.get_attribute("width") or ""), PHONE)
        self.assertLessEqual(self.page.evaluate(OVERFLOW), 0)

        self.page.get_by_label("Paste or drop").fill(PSSM.read_text())
        self.page.get_by_role("button", name="Predict").click()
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
            expect(self.alert).to_contain_text("profile")
            expect(self.picture).to_be_hidden()
        self.submit(">bare\nMKV")
        expect(self.alert).to_contain_text("The server did not answer")

    def test_the_report_is_one_file_that_fits_a_phone(self) -> None:
        report = SCRATCH / "report.html"
        run(BINARY, "evaluate", "-m", model(), CORPUS, "--report", report)
        self.page.set_viewport_size({"width": PHONE, "height": 740})
        self.page.goto(report.as_uri())
        expect(self.page.get_by_role("img", name="Q3 by chain length")).to_be_visible()
        self.assertEqual(self.requests, [report.as_uri()])
        self.assertLessEqual(self.page.evaluate(OVERFLOW), 0)
