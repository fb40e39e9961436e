"""Chromium helpers for tests and benchmarks."""

import os
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def launch_browser():
    from playwright.sync_api import expect, sync_playwright

    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the browser tests need chromium on PATH")
    expect.set_options(timeout=30_000)  # Allows for a heavily loaded machine.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@contextmanager
def open_page(browser, **options):
    """Yield a page, and assert on exit that it logged no errors. Tests pop expected ones from `page.errors`."""
    page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"} | options)
    page.errors = []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    page.close()
    assert page.errors == []


def wait_until_idle(page):
    """Block until the canvas displays an up-to-date image."""
    page.evaluate("async () => { while (!window.planspot?.plan?.isIdle) await new Promise(requestAnimationFrame) }")


def to_screen_coordinates(page, x_mm, y_mm):
    """Convert a point in drawing millimetres to window pixels."""
    wait_until_idle(page)
    return page.evaluate(
        """(point) => {
            const { plan } = planspot, corner = plan.host.getBoundingClientRect();
            const [x, y] = plan.camera.toScreenCoordinates(...plan.toSceneCoordinates(point));
            return [x + corner.left, y + corner.top];
        }""",
        [x_mm, y_mm],
    )


def count_pixels(page, colour):
    """Return the number of canvas pixels whose value is exactly `colour`, given as "#rrggbb"."""
    wait_until_idle(page)
    return page.evaluate(
        """([red, green, blue]) => {
            const { canvas, context } = planspot.plan;
            const pixels = new Int32Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
            return pixels.filter((pixel) => pixel === (255 << 24 | blue << 16 | green << 8 | red)).length;
        }""",
        list(bytes.fromhex(colour[1:])),
    )
