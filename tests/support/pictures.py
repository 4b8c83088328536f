"""Makes the task pages' still pictures: `PYTHONPATH=tests python -m support.pictures`."""

import contextlib
import os
import tempfile
from pathlib import Path

from PIL import Image

from go2_policy.cli.main import main
from support.browser import address_in, banner, chromium, open_page, screenshot
from support.pages import DOCS, steps
from support.ros import GO2, Running
from support.view import NO_BROWSER, until


def keep(picture, name):
    picture.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(DOCS / name, optimize=True)


@contextlib.contextmanager
def view(browser, *options):
    with Running([*GO2, "sim", "--port=0", *options], **NO_BROWSER) as sim:
        address = address_in(lambda: sim.output)
        with open_page(browser, address, (1000, 620)) as page:
            until(lambda: banner(page).startswith("walking"))
            yield page


def make():
    for step in (*steps("my-robot.md"), *steps("navigate.md")):
        if step.file:
            Path(step.file).write_text(step.text)
        elif step.text.startswith("go2") and "walk.mcap" in step.text and " fit " not in step.text:
            assert main(step.words[1:]) == 0
    keep(Image.open("walk.png"), "walk.png")
    with chromium() as browser:
        with view(browser, "--vx=0.5") as page:
            page.wait_for_timeout(12_000)  # For the plots to fill.
            keep(screenshot(page, "view.png"), "drive.png")
        with view(browser, "--lidar", "--scene", Path("room.xml").resolve(), "--vx=0.5") as page:
            until(lambda: "halted" in banner(page))
            page.mouse.move(300, 400)
            page.mouse.wheel(0, 700)
            page.wait_for_timeout(8_000)
            keep(screenshot(page, "view.png"), "navigate.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make()
