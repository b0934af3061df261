"""Headless Chromium on a served page."""

import shutil
import unittest

from harness import serve
from playwright.sync_api import Browser, expect, sync_playwright

PHONE = 360
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class PageTest(unittest.TestCase):
    browser: Browser
    url: str
    builtin = False

    @classmethod
    def setUpClass(cls) -> None:
        chromium = shutil.which("chromium")
        assert chromium, "needs chromium on PATH"
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=chromium)
        cls.url = cls.enterClassContext(serve(builtin=cls.builtin))
        expect.set_options(timeout=60_000)

    def setUp(self) -> None:
        self.page = self.enterContext(self.browser.new_page())
        self.page.set_default_timeout(60_000)
        self.requests: list[str] = []
        self.faults: list[str] = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.picture = self.page.locator("#picture svg")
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

    def download(self, group: str, name: str) -> str:
        with self.page.expect_download() as download:
            self.page.get_by_role("group", name=group).get_by_role("button", name=name).click()
        return download.value.path().read_text()
