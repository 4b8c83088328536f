"""Real Chromium, and the view's page in it."""

import contextlib
import io
import re
import shutil

import numpy as np
import psutil
import pytest
from PIL import Image

from support.dds import eventually

_FLAGS = ["--disable-background-networking", "--disable-component-update", "--enable-unsafe-swiftshader"]
# With no GPU the processor draws, and would take every core. So frames are few, and triangles are
# filled in only for a screenshot.
_FEW_FRAMES = """
const nextFrame = requestAnimationFrame;
window.requestAnimationFrame = (draw) => {
  const frame = () => (window.paused ? window.paused.push(draw) : draw(performance.now()));
  return setTimeout(window.frameMs ? () => nextFrame(frame) : frame, window.frameMs ? 0 : 250);
};
window.cancelAnimationFrame = clearTimeout;
window.slowFrames = () => nextFrame(() => {
  const end = performance.now() + frameMs;
  while (performance.now() < end);
  window.onSlowFrame?.();
  if (frameMs) slowFrames();
});
for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...values) {
    if (window.drawing) draw.apply(this, values);
  };
}
"""
_ONE_PICTURE = """async () => {
  window.drawing = true;
  window.__viserMutable.requestRender();
  // Drawing it takes that long.
  for (const id of ["go2-old", "go2-late"]) document.getElementById(id).hidden = true;
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  window.paused = [];
}
"""


@contextlib.contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium: run through scripts/with-env")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=_FLAGS)
        with contextlib.closing(browser):
            yield browser


def _no_favours():
    """As root, Chromium gives its renderer a priority above every other program's."""
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            for thread in map(psutil.Process, (thread.id for thread in process.threads())):
                thread.nice(max(thread.nice(), psutil.Process().nice()))


def address_in(read):
    """Waits for the view to print its address."""
    return eventually(lambda: re.search(r"view: (http://localhost:\d+)", read()))[1]


def open_page(browser, address, size=(720, 540), scale=1):
    page = browser.new_page(viewport=dict(zip(("width", "height"), size)), device_scale_factor=scale)
    page.set_default_timeout(120_000)
    page.add_init_script(_FEW_FRAMES)
    _no_favours()
    page.goto(address)
    page.get_by_text("Follow", exact=True).wait_for(state="attached")
    return page


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(group => group.open = true)")


def banner(page):
    parts = "['title', 'lines', 'next'].map(name => document.getElementById('go2-' + name))"
    return page.evaluate(f"{parts}.map(part => part.hidden ? '' : part.innerText).join('\\n')")


def is_old(page, cover="old"):
    """Whether the scene is covered, or with "late", the banner."""
    return page.evaluate(f"getComputedStyle(document.getElementById('go2-{cover}')).opacity") != "0"


@contextlib.contextmanager
def slowed(page, frames_a_second):
    """Each frame holds up the page's scripts, as drawing with no GPU does."""
    page.evaluate(f"frameMs = {1000 / frames_a_second}; slowFrames()")
    try:
        yield
    finally:
        page.evaluate("frameMs = 0")


def click(page, label):
    """Without the wait for a still picture, which takes seconds on a software renderer."""
    page.locator(f"xpath=//button[.='{label}']").first.dispatch_event("click")


def screenshot(page, path):
    page.evaluate(_ONE_PICTURE)
    picture = page.screenshot(path=path)
    page.evaluate("for (const id of ['go2-old', 'go2-late']) document.getElementById(id).hidden = false")
    page.evaluate("drawing = false; paused.forEach(requestAnimationFrame); paused = null")
    return Image.open(io.BytesIO(picture))


def dark_share(page, path):
    """How much of the middle of the scene is as dark as only the robot's black parts are."""
    picture = np.asarray(screenshot(page, path).convert("L"))
    x, y, width, height = map(int, page.locator("#root").bounding_box().values())
    return (picture[y + 2 * height // 5 : y + 3 * height // 4, x + width // 4 : x + width] < 90).mean()
