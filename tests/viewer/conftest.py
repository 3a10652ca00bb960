"""Starting viewers, and opening their pages in headless Chromium."""

import contextlib
import shutil
import signal
import subprocess

import pytest
from viewer_support import PATIENCE_SECONDS, Client, Page


@pytest.fixture(scope="session")
def scan(lasting_tomolith):
    lasting_tomolith.run(
        "simulate", "ct", shape="60,12,48", center=24.5, noise=True, output="ct.h5"
    )
    return lasting_tomolith.folder / "ct.h5"


@pytest.fixture(scope="session")
def recording(lasting_tomolith):
    lasting_tomolith.run("simulate", "oct", samples=256, ascans=32, bscans=6, output="oct.npy")
    return lasting_tomolith.folder / "oct.npy"


@pytest.fixture
def serve(tomolith):
    """Starts `tomolith view`, and expects Ctrl-C to end it well after the test."""

    @contextlib.contextmanager
    def serving(*words, stdin=subprocess.DEVNULL, **flags):
        with tomolith.start(tomolith.command("view", *words, **flags), stdin=stdin) as process:
            try:
                if not (address := process.stdout.readline().strip()):
                    errors = process.stderr.read()
                    (pytest.skip if "has no viewer" in errors else pytest.fail)(errors)
                yield Client(address, process)
                process.send_signal(signal.SIGINT)
                assert process.wait(PATIENCE_SECONDS) == 0, process.stderr.read()
            finally:
                process.kill()

    with contextlib.ExitStack() as viewers:
        yield lambda *words, **flags: viewers.enter_context(serving(*words, **flags))


@pytest.fixture(scope="module")
def browser():
    names = ("chromium-headless-shell", "chromium", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens an address, and expects no script to fail there."""
    pages = []

    def open_page(address):
        pages.append(Page(browser.new_page(viewport={"width": 1200, "height": 700}), address))
        return pages[-1]

    yield open_page
    for page in pages:
        page.tab.close()
        assert page.errors == []
