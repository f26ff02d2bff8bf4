"""What a reader does with the explorer, and what the page then shows."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


class Reader:
    def __init__(self, page, frame=None):
        self.page, self.frame = page, frame or page.main_frame
        self.frame.wait_for_selector("#explorer[aria-busy=false]")
        self.frame.locator("#row-map").scroll_into_view_if_needed()
        self.settle()

    def settle(self):
        """Wait for the frames in which the charts are laid out and drawn."""
        self.frame.evaluate("async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame); }")

    def text(self, selector):
        return self.frame.inner_text(selector)

    def texts(self, selector):
        return self.frame.locator(selector).all_text_contents()

    def click(self, selector):
        self.frame.click(selector)
        self.settle()

    def choose(self, menu, start):
        [label] = [text for text in self.texts(f"#{menu} option") if text == start or text.startswith(f"{start} (")]
        self.frame.select_option(f"#{menu}", label=label)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def find(self, name):
        self.frame.fill("#search", name)
        self.press("Enter")

    def tip(self, chart="row-map"):
        """The tooltip's heading, and its entries."""
        [heading], names, values = (self.texts(f"#{chart} .tip {tag}") for tag in ("b", "dt", "dd"))
        return heading, dict(zip(names, values, strict=True))

    def ring(self, chart="row-map"):
        box = self.frame.locator(f"#{chart} .ring").bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    def spots(self, names, xy):
        """Work out where on the screen every row lies, from where a search finds two of the rows."""
        ends, found = [xy[:, 0].argmin(), xy[:, 0].argmax()], []
        for end in ends:
            self.find(names[end])
            found.append(self.ring())
        self.click("#clear")
        scale = (found[1][0] - found[0][0]) / np.ptp(xy[:, 0])
        return found[0] + (xy - xy[ends[0]]) * [scale, -scale]

    def point_at(self, spot):
        self.page.mouse.move(*spot)
        self.settle()

    def drag(self, *spots):
        self.page.mouse.move(*spots[0])
        self.page.mouse.down()
        for spot in spots[1:]:
            self.page.mouse.move(*spot, steps=2)
        self.page.mouse.up()
        self.settle()

    def colours_at(self, spots):
        self.point_at((0, 0))
        pixels = np.asarray(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"), float)
        return pixels[spots[:, 1].astype(int), spots[:, 0].astype(int)]

    def legend(self):
        """The classes, or the ends of the scale."""
        return self.texts("#legend bdi")[1:]

    def bars(self, section):
        return dict(zip(self.texts(f"#{section} .bars bdi"), self.texts(f"#{section} .bars span"), strict=True))

    def download(self):
        """The selection's CSV, as text cells."""
        with self.page.expect_download() as started:
            self.frame.click("#download")
        text = Path(started.value.path()).read_bytes().decode()
        return pd.read_csv(io.StringIO(text, newline=""), dtype=str, keep_default_na=False)

    def download_all(self):
        self.click("#select-visible")
        return self.download()
