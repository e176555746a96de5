"""The tab, or a report of it, as a person sees and works it."""

import json
import time
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
from playwright.sync_api import Download, Locator, Page, expect

CANVAS_TEXT = Path(__file__).with_name("canvas_text.js")
PATIENCE_MS = 30_000
FRAME = "iframe[src*='name=epochs']"
CELLS = """table => {
  const [head, ...rows] = [...table.rows].map(row => [...row.cells].map(cell => cell.textContent));
  return rows.map(row => Object.fromEntries(row.map((text, i) => [head[i], text])));
}"""


def number(text: str) -> float:
    return float(text.lstrip("≈").replace(",", ""))


def address(url: str, **view: object) -> str:
    """The tab's URL, with choices as the tab itself would save them."""
    saved = (f"&p.epochs.{key}={quote(json.dumps(value))}" for key, value in view.items())
    return f"{url}#epochs{''.join(saved)}"


class Chart:
    def __init__(self, tab: "Tab", name: str | None) -> None:
        self.page = tab.page
        self.card = tab.frame.get_by_role("article", name=name, exact=True).first
        self.area = self.card.get_by_role("application")
        self.tooltip = self.card.get_by_role("tooltip")

    def drawn(self) -> "Chart":
        """Bring it on screen, and wait until it shows what was last asked for."""
        self.card.scroll_into_view_if_needed()
        expect(self.card.locator("canvas")).to_be_visible()
        self.card.evaluate(
            "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        )
        expect(self.card).to_have_attribute("aria-busy", "false")
        return self

    def button(self, name: str) -> Locator:
        return self.card.get_by_role("button", name=name)

    def _words(self) -> list[dict]:
        return self.drawn().card.locator("canvas").evaluate("canvas => canvas.words")

    def words(self) -> list[str]:
        return [word["text"] for word in self._words()]

    def wait_for_word(self, text: str) -> None:
        card = self.drawn().card.element_handle()
        painted = "([card, text]) => card.querySelector('canvas').words.some(w => w.text === text)"
        card.owner_frame().wait_for_function(painted, arg=[card, text])

    def _edges(self) -> tuple[float, float]:
        return self.area.evaluate("a => [a.offsetLeft, a.offsetTop + a.offsetHeight]")

    def x_ticks(self) -> list[str]:
        words, (_, bottom) = self._words(), self._edges()
        return [word["text"] for word in words if word["y"] > bottom + 1]

    def y_ticks(self) -> list[str]:
        words, (left, _) = self._words(), self._edges()
        return [word["text"] for word in words if word["x"] < left - 1]

    def place_of(self, word: str) -> float:
        """How far across the area a word is painted, from 0 to 1."""
        x = next(painted["x"] for painted in self._words() if painted["text"] == word)
        return (x - self._edges()[0]) / self.area.bounding_box()["width"]

    def coloured(self) -> np.ndarray:
        """Which pixels of the area have a hue: grid, axes and labels have none."""
        rows = self.drawn().area.evaluate("""area => {
          const {offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height} = area;
          const pen = area.parentElement.querySelector("canvas").getContext("2d");
          const {data} = pen.getImageData(x, y, width, height);
          const hue = i => data[i + 3] > 20 &&
            Math.max(...data.slice(i, i + 3)) - Math.min(...data.slice(i, i + 3)) > 8;
          const row = r => Array.from({length: width}, (_, c) => +hue(4 * (r * width + c)));
          return Array.from({length: height}, (_, r) => row(r).join(""));
        }""")
        return np.array([list(row) for row in rows]) == "1"

    def point_at(self, across: float, down: float = 0.5) -> None:
        box = self.drawn().area.bounding_box()
        self.page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])

    def drag(self, start: float, end: float, top: float = 0.5, bottom: float = 0.5) -> None:
        self.point_at(start, top)
        self.page.mouse.down()
        self.point_at(end, bottom)
        self.page.mouse.up()

    def download(self, kind: str) -> Download:
        self.drawn().button("Downloads").click()
        with self.page.expect_download() as started:
            self.card.get_by_role("button", name=f"Download {kind}", exact=True).click()
        self.page.keyboard.press("Escape")
        return started.value

    def pictured(self) -> list[str]:
        """The texts of the downloaded SVG."""
        picture = ElementTree.parse(self.download("SVG").path())
        return [text.text or "" for text in picture.iter("{http://www.w3.org/2000/svg}text")]

    def rows(self) -> list[dict[str, str]]:
        """The tooltip's rows, by column."""
        return self.tooltip.locator("table").evaluate(CELLS)

    def picked(self) -> dict[str, str]:
        """The tooltip's stressed row. It is read in one go, since a refresh may change the rows."""
        stressed = "[aria-current=true]"
        return self.tooltip.locator(f"table:has({stressed})").evaluate(
            f"table => ({CELLS})(table)[table.querySelector('{stressed}').sectionRowIndex]"
        )

    def press(self, *keys: str) -> dict[str, str]:
        for key in keys:
            self.drawn().area.press(key)
        return self.picked()

    def walk(self) -> list[dict[str, str]]:
        """Every point of the current line, by keyboard."""
        points = [self.press("Home")]
        while True:
            self.area.press("ArrowRight")
            if (point := self.picked()) == points[-1]:
                return points
            points.append(point)

    def wait_for_end(self, epoch: str) -> None:
        """Wait until the current line has grown to an epoch."""
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while self.press("End")["Epoch"] != epoch:
            assert time.monotonic() < deadline, f"the line does not reach epoch {epoch}"

    def expect_lines(self, count: int) -> None:
        self.card.scroll_into_view_if_needed()
        lines = f"{count} line{'s' * (count != 1)}"
        expect(self.area.and_(self.card.get_by_label(f", {lines}"))).to_be_visible()


class Tab:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.frame = page if page.url.startswith("file:") else page.frame_locator(FRAME)
        self.best = self.frame.get_by_role("region", name="Best epochs")
        self.trainings = self.frame.get_by_role("list", name="Trainings").get_by_role("listitem")

    def chart(self, name: str | None = None) -> Chart:
        """The chart of a metric; by default the first."""
        return Chart(self, name)

    def button(self, name: str) -> Locator:
        return self.frame.get_by_role("button", name=name)

    def option(self, name: str) -> Locator:
        return self.frame.get_by_role("radio", name=name, exact=True)

    def checkbox(self, name: str) -> Locator:
        return self.frame.get_by_role("checkbox", name=name, exact=True)

    def field(self, name: str) -> Locator:
        return self.frame.get_by_label(name, exact=True)

    def text(self, text: str) -> Locator:
        return self.frame.get_by_text(text)

    def timeline(self, training: str) -> Locator:
        return self.frame.get_by_role("region", name=f"Timeline of {training}")

    def table(self) -> list[dict[str, str]]:
        """The rows of the best-epochs table, by column."""
        expect(self.best).to_have_attribute("aria-busy", "false")
        return self.best.get_by_role("table").evaluate(CELLS)

    def colour(self, training: str) -> str:
        return self.checkbox(training).evaluate("box => getComputedStyle(box).borderColor")

    def loaded(self) -> "Tab":
        expect(self.frame.get_by_role("main")).to_be_visible()
        expect(self.frame.get_by_role("progressbar")).to_have_count(0)
        return self
