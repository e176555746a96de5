"""One browser for the suite, and one TensorBoard for each logdir that tests only read."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, expect

from tb_epochs_plugin.cli.demo import train_all
from tests.browser import logs
from tests.browser.server import chromium, tensorboard
from tests.browser.tab import CANVAS_TEXT, FRAME, PATIENCE_MS, Tab, address

CORPUS = Path(__file__).parents[1] / "corpus"
FLAGS = ("--load_fast=true", "--reload_interval=1")
RESTART = """(frame, url) => new Promise(done => {
  frame.contentWindow.addEventListener("pagehide", () => history.replaceState(null, "", url));
  frame.addEventListener("load", () => done(), {once: true});
  frame.contentWindow.location.reload();
})"""


@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared() -> Iterator[Callable[[Path], str]]:
    """Gives the URL of a logdir's TensorBoard."""
    with ExitStack() as stack:
        yield cache(lambda logdir: stack.enter_context(tensorboard(f"--logdir={logdir}", *FLAGS)))


@pytest.fixture
def serve() -> Iterator[Callable[..., str]]:
    """Starts a TensorBoard for this test alone."""
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(tensorboard(*FLAGS, *flags))


def _served(name: str, write: Callable[[Path], object]):
    @pytest.fixture(scope="package", name=name)
    def url(shared, tmp_path_factory) -> str:
        logdir = tmp_path_factory.mktemp(name)
        write(logdir)
        return shared(logdir)

    return url


study = _served("study", logs.write_study)
oddities = _served("oddities", logs.write_oddities)
loops = _served("loops", logs.write_loops)
quirks = _served("quirks", logs.write_quirks)
demo = _served("demo", train_all)


@pytest.fixture
def corpus(shared) -> Callable[[str], str]:
    return lambda case: shared(CORPUS / case)


@pytest.fixture
def truth() -> Callable[[str], dict]:
    return lambda case: json.loads((CORPUS / case / "truth.json").read_text())["trainings"]


@pytest.fixture(scope="package")
def console() -> list[str]:
    return []


@pytest.fixture
def errors(console) -> Iterator[list[str]]:
    """The tab's console errors. Any that a test leaves here fail it."""
    console.clear()
    yield console
    assert console == []


@pytest.fixture(scope="package")
def open_page(browser, console) -> Callable[[str], Page]:
    """Opens a URL in a fresh profile."""

    def note(message: ConsoleMessage) -> None:
        if message.type == "error" and "epochs" in message.location["url"].partition("#")[0]:
            console.append(message.text)

    def open_page(url: str, **device: object) -> Page:
        page = browser.new_page(**device)
        page.set_default_timeout(PATIENCE_MS)
        page.set_default_navigation_timeout(60_000)
        page.add_init_script(path=CANVAS_TEXT)
        page.on("console", note)
        page.on("pageerror", lambda e: "/epochs/" in (e.stack or "") and console.append(e.stack))
        page.goto(url)
        return page

    return open_page


@pytest.fixture(scope="package")
def kept_page(open_page, shared) -> Iterator[Callable[[str], Page]]:
    """Starting TensorBoard's own page takes seconds, so each shared server keeps one open."""
    with ExitStack() as stack:
        yield cache(lambda url: stack.enter_context(open_page(address(url))))


@pytest.fixture
def visit(kept_page, errors) -> Callable[..., Tab]:
    """Starts the tab anew on a shared server, with the choices in `view`."""

    def visit(url: str, *, width: int = 1440, height: int = 900, **view: object) -> Tab:
        page = kept_page(url)
        page.mouse.move(0, 0)
        page.set_viewport_size({"width": width, "height": height})
        page.locator(FRAME).evaluate(RESTART, address(url, **view))
        return Tab(page).loaded()

    return visit


@pytest.fixture
def browse(open_page, serve, errors) -> Iterator[Callable[[str], Tab]]:
    """Opens the tab in a page for this test alone, which closes before its servers do."""

    def browse(url: str, **device: object) -> Tab:
        page = stack.enter_context(open_page(url if "#" in url else address(url), **device))
        page.set_viewport_size({"width": 1440, "height": 900})
        return Tab(page).loaded()

    with ExitStack() as stack:
        yield browse


@pytest.fixture
def offline(browser):
    """Opens a file. Any error, and any request for more than that file, fails the test."""
    problems = []

    def offline(path, **device) -> Tab:
        page = stack.enter_context(
            browser.new_page(offline=True, viewport={"width": 1440, "height": 900}, **device)
        )
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(path=CANVAS_TEXT)
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda to: to.url == path.as_uri() or problems.append(to.url))
        page.goto(path.as_uri())
        return Tab(page).loaded()

    with ExitStack() as stack:
        yield offline
    assert problems == []
