"""Time the writers, the result page and the review tool on a large generated plan, in Chromium without a GPU.

python benchmarks/page.py [writers|browser] [STROKES]
"""

import itertools
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from planspot import writers
from planspot.core import Drawing, Spotting, Strokes, make_transform
from planspot.generator import generate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from chromium import launch_browser, open_page, wait_until_idle
from review_server import make_workspace, run_server

PLANS_PER_ROW = 7
PLAN_PITCH_MM = 50_000
EDIT_COUNT = 15
FILTER_QUERIES = ("door", "door 900", "window", "D1", "")
ANALYSIS_START_MS = 1500  # After this pause in the edits, the server is computing the quantities.

# Pans and zooms for three seconds, with one wheel event per frame.
NAVIGATION_SCRIPT = """async () => {
    const { plan } = planspot, target = document.querySelector(".pointer-layer"), box = target.getBoundingClientRect();
    let frames = 0, repaints = 0;
    plan.addEventListener("paint", () => repaints++);
    const start = performance.now();
    for (let time = 0; time < 3000; time = performance.now() - start, frames++) {
        const at = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
        target.dispatchEvent(new WheelEvent("wheel", { ...at, deltaY: time % 1000 < 500 ? -16 : 16 }));
        plan.camera.panBy(4 * Math.cos(time / 200), 4 * Math.sin(time / 200));
        await new Promise(requestAnimationFrame);
    }
    const seconds = (performance.now() - start) / 1000;
    return `${Math.round(frames / seconds)} frames per second, ${Math.round(repaints / seconds)} of them repainted`;
}"""

# Measures the latency from typing in the result page's filter to the frame that shows the matches.
FILTER_SCRIPT = """async (query) => {
    const { plan } = planspot, input = document.getElementById("search");
    while (!plan.isIdle) await new Promise(requestAnimationFrame);
    const start = performance.now();
    input.value = query;
    input.dispatchEvent(new Event("input"));
    await new Promise((resolve) => plan.addEventListener("paint", () => setTimeout(resolve), { once: true }));
    return performance.now() - start;
}"""

# Measures the latency from a key press to the frame that shows the stored edit, with the entire plan visible.
EDIT_SCRIPT = """async () => {
    const { editor, plan } = planspot, nextFrame = () => new Promise(requestAnimationFrame);
    editor.setSelection(editor.labels.getSymbolRows(editor.labels.symbols[0]));
    while (!plan.isIdle) await nextFrame();
    await nextFrame();
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Delete", bubbles: true }));
    await editor.enqueue(() => {});
    await new Promise((resolve) => plan.addEventListener("paint", () => setTimeout(resolve), { once: true }));
    return performance.now() - start;
}"""


def make_large_plan(stroke_count: int) -> Spotting:
    """Tile generated plans on a grid, up to `stroke_count` strokes."""
    plans = []
    parts = []
    instances = []
    for seed in itertools.count():
        plan = generate(seed, standard_layers=True)
        x, y = PLAN_PITCH_MM * np.array(divmod(seed, PLANS_PER_ROW))[::-1] - plan.drawing.extent_mm[:2]
        parts.append(plan.drawing.strokes.apply_transform(make_transform(x, y)))
        instances.append(np.where(plan.instance < 0, -1, plan.instance + sum(map(len, plans))))
        plans.append(plan)
        if sum(map(len, plans)) >= stroke_count:
            break
    label, kind = (np.concatenate([getattr(plan, column) for plan in plans]) for column in ("label", "kind"))
    layers = tuple(entry.layer for entry in plan.taxonomy.classes)
    drawing = Drawing.of(Strokes.concatenate(parts), layers=layers, layer=label)
    instance = np.unique(np.concatenate(instances), return_inverse=True)[1] - 1
    return Spotting.from_drawing(drawing, label=label, kind=kind, instance=instance)[:stroke_count]


def time_writers(spotting: Spotting) -> None:
    spotting = replace(spotting)  # Discards cached properties.
    for suffix in writers.FORMATS:
        start = time.process_time()
        size = len(writers.render_output(spotting, suffix))
        print(f"{suffix:5} {time.process_time() - start:5.2f} s of CPU, {size / 1e6:5.1f} MB")


def get_cpu_seconds(browser) -> float:
    """Return the CPU time of this process and of all browser processes."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return time.process_time() + sum(process["cpuTime"] for process in processes)


def time_page_controls(page) -> None:
    """Time the result page with every overlay switched on."""
    for name in ("Rooms", "Centrelines", "Schedule numbers"):
        page.get_by_role("checkbox", name=name).check()
    print(f"page: with all overlays, {page.evaluate(NAVIGATION_SCRIPT)}")
    page.get_by_role("tab", name="Symbols").click()
    page.keyboard.press("f")
    times = [page.evaluate(FILTER_SCRIPT, query) for query in FILTER_QUERIES]
    print(f"page: a filter is shown after {median(times):.0f} ms (median), {max(times):.0f} at worst")


def time_browser(spotting: Spotting, directory: Path) -> None:
    source = directory / "plan.dxf"
    source.touch()
    with launch_browser() as browser, run_server(make_workspace(source, lambda _: spotting)) as review_url:
        for name, url in (
            ("page", writers.write_output(spotting, directory / "plan.html").as_uri()),
            ("review", review_url),
        ):
            with open_page(browser, viewport={"width": 1440, "height": 900}) as page:
                cpu = get_cpu_seconds(browser)
                start = time.perf_counter()
                page.goto(url)
                wait_until_idle(page)
                seconds = time.perf_counter() - start
                cpu = get_cpu_seconds(browser) - cpu
                print(f"{name}: first frame after {seconds:.2f} s, with {cpu:.2f} s of CPU")
                if name == "page":
                    time_page_controls(page)
                else:
                    page.evaluate("planspot.editor.analysis.update()")
                    page.get_by_label("Show rooms").check()
                print(f"{name}: {page.evaluate(NAVIGATION_SCRIPT)}")
                if name == "page":
                    time_page_controls(page)
                else:
                    print(f"{name}: {page.evaluate('planspot.editor.analysis.quantities.rooms.length'):,} rooms shown")
                    page.keyboard.press("f")
                    cpu = get_cpu_seconds(browser)
                    times = [page.evaluate(EDIT_SCRIPT) for _ in range(EDIT_COUNT)]
                    cpu = 1000 * (get_cpu_seconds(browser) - cpu) / EDIT_COUNT
                    print(f"{name}: an edit is shown after {median(times):.0f} ms (median), {max(times):.0f} at worst")
                    print(f"{name}: selecting and editing take {cpu:.0f} ms of CPU together")
                    page.wait_for_timeout(ANALYSIS_START_MS)
                    times = [page.evaluate(EDIT_SCRIPT) for _ in range(EDIT_COUNT)]
                    print(f"{name}: while the quantities are computed, an edit is shown after {median(times):.0f} ms")


def main(mode: str = "browser", stroke_count: str = "200000") -> None:
    spotting = make_large_plan(int(stroke_count))
    print(f"{len(spotting):,} strokes, {len(spotting.symbols):,} symbols")
    with tempfile.TemporaryDirectory() as directory:
        time_writers(spotting) if mode == "writers" else time_browser(spotting, Path(directory))


if __name__ == "__main__":
    main(*sys.argv[1:])
