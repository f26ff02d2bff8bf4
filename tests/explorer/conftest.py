import os
import shutil
from pathlib import Path

import pytest
from reader import Reader

from pca_cli.present.plots import render

# The browser has no reason to go online.
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it stops before another module's tests start."""
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome")))
    if (path := next(found, None)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Open a page. By the end of the test, it must have logged no error and fetched nothing."""
    contexts, complaints = [], []

    def open_page(name="report.html", width=1280, **settings):
        address = Path(name).resolve().as_uri()
        contexts.append(browser.new_context(viewport={"width": width, "height": 1400}, offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or complaints.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def explored(pca, visit, monkeypatch):
    """Run a command with --report, and return a reader of the report with the run's result. No picture is drawn."""
    monkeypatch.setattr(render, "render", lambda *_: render.Pictures({}, []))

    def run(*arguments, status=0, **settings):
        result = pca(*arguments, "--report", "report.html", status=status)
        return Reader(visit(**settings)), result

    return run
