"""The web page on the built-in model, with what people paste."""

import os

from browser import DROP, OVERFLOW, PHONE, PageTest
from harness import SCRATCH
from playwright.sync_api import expect

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
MUTANTS = f">Ubiquitin K48R\n{UBIQUITIN}\n>Ubiquitin L67P\n{UBIQUITIN[:40]}\n"


class Sequences(PageTest):
    builtin = True

    def setUp(self) -> None:
        super().setUp()
        self.page.goto(self.url)
        self.status, self.box = (
            self.page.get_by_role("status"),
            self.page.get_by_label("Paste or drop"),
        )

    def test_pasted_text_is_read_as_the_command_line_reads_it(self) -> None:
        numbered = "        1 mqifvktltg\u00a0ktitlevEPS\n       21 dtienvkak\n//".lower()
        for text, status, warning in [
            (numbered, "29 residues in 1 chain", None),
            (f"Human ubiquitin\n{UBIQUITIN}", "76 residues in 1 chain", "read as a title"),
            (f"{UBIQUITIN}\n\n{UBIQUITIN[:50]}", "126 residues in 2 chains", "sequence 2 of 2"),
        ]:
            self.submit(text)
            expect(self.status).to_contain_text(status)
            if warning:
                expect(self.page.get_by_role("list", name="Warnings")).to_contain_text(warning)

    def test_all_dropped_files_are_used_and_a_bad_one_is_named(self) -> None:
        files = [["a.fasta", f">x\n{UBIQUITIN}"], ["b.txt", "%PDF 1"], ["c.fasta", ">x\nMKVLAW"]]
        self.page.evaluate(DROP, files)
        expect(self.status).to_contain_text("82 residues in 2 chains")
        expect(self.page.get_by_role("list", name="Warnings")).to_contain_text("Skipped b.txt")
        expect(self.page.locator("#chain option")).to_have_text(
            ["x in a.fasta (76)", "x in c.fasta (6)"]
        )

    def test_chains_are_told_apart_sorted_and_downloaded_alone_or_together(self) -> None:
        self.submit(MUTANTS)
        expect(self.page.locator("#chain option")).to_contain_text(["K48R", "L67P"])
        for order in (["L67P", "K48R"], ["K48R", "L67P"]):
            self.page.get_by_role("button", name="Length").click()
            expect(self.page.locator("#rows tr")).to_contain_text(order)
        self.page.get_by_role("button", name="Ubiquitin#2").click()
        expect(self.picture).to_contain_text("L67P")
        self.assertEqual(self.download("Download this chain", "ss2").count("PSIPRED"), 1)
        self.assertNotIn("K48R", self.download("Download this chain", "svg"))
        self.assertEqual(self.download("Download all chains", "ss2").count("PSIPRED"), 2)

    def test_a_residue_is_told_of_when_pointed_at_or_reached_by_keys(self) -> None:
        self.submit(UBIQUITIN)
        readout = self.page.locator("#residue")
        self.page.locator("rect[data-first='60']").hover(position={"x": 20, "y": 5})
        expect(readout).to_contain_text("Residue 62, Q: ")
        self.page.locator("#picture").focus()
        self.press("ArrowUp", "ArrowRight")
        expect(readout).to_contain_text("Residue 3, I: strand (strand), confidence")
        expect(readout).to_contain_text("%; disorder")
        self.page.get_by_text("As text").click()
        expect(self.page.locator("#key")).to_contain_text("G 3-10 helix")
        self.assertTrue(self.page.locator("#plain").inner_text().startswith(f"{10:15}{20:10}"))

    def test_the_input_outlasts_a_reload_the_example_and_a_dropped_file(self) -> None:
        self.box.fill(MUTANTS)
        self.page.reload()
        self.page.get_by_role("button", name="Try an example").click()
        expect(self.picture).to_contain_text("PDB entry 1UBI")
        expect(self.box).to_have_value(MUTANTS)
        self.page.evaluate(DROP, [["a.fasta", ">x\nMKVLAW"]])
        expect(self.status).to_contain_text("6 residues in 1 chain")
        self.page.get_by_role("button", name="Go back to my text").click()
        expect(self.box).to_have_value(MUTANTS)

    def test_a_file_that_changed_on_disk_is_named_as_the_cause(self) -> None:
        file = SCRATCH / "edited.fasta"
        file.write_text(">a\nMKVLAW\n")
        self.page.locator("#file").set_input_files(file)
        expect(self.picture).to_be_visible()
        file.write_text(">a\nMKVLAWW\n")
        os.utime(file, (0, 1_000_000))
        self.page.get_by_role("button", name="Predict", exact=True).click()
        expect(self.alert).to_contain_text("has changed or moved since you chose it")

    def test_a_long_request_shows_its_time_until_it_is_cancelled(self) -> None:
        self.submit(f">long\n{UBIQUITIN * 400}")
        expect(self.page.locator("#elapsed")).to_contain_text("s so far")
        self.page.get_by_role("button", name="Cancel").click()
        expect(self.status).to_have_text("Cancelled.")
        expect(self.page.locator("#elapsed")).to_be_empty()

    def test_a_turned_phone_is_drawn_again_and_a_dark_theme_is_dark(self) -> None:
        self.page.emulate_media(color_scheme="dark")
        self.submit(MUTANTS)
        for width, rows in ((PHONE, 4), (800, 2)):
            self.page.set_viewport_size({"width": width, "height": 740})
            expect(self.page.locator("rect[data-first]")).to_have_count(rows)
            self.assertLessEqual(self.page.evaluate(OVERFLOW), 0)
        expect(self.picture.locator("rect").first).to_have_css("fill", "rgb(27, 34, 43)")
        self.assertEqual(sum("v1/predict" in url for url in self.requests), 1)
