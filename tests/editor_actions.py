"""User actions on the review editor, for browser tests."""

from contextlib import contextmanager

from chromium import open_page, to_screen_coordinates, wait_until_idle
from playwright.sync_api import expect
from review_server import run_server


@contextmanager
def open_editor(browser, workspace, **options):
    """Serve `workspace`, and yield a page that shows its drawing with the flags and quantities."""
    with run_server(workspace) as url, open_page(browser, **options) as page:
        page.goto(url)
        wait_for_quantities(page)
        yield page


def wait_for_quantities(page):
    wait_until_idle(page)
    page.evaluate("async () => { await planspot.editor.enqueue(() => {}); await planspot.editor.analysis.update() }")


def press_keys(page, *keys):
    """Press `keys`, and wait until their commands have run."""
    for key in keys:
        page.keyboard.press(key)
    page.evaluate("planspot.editor.enqueue(() => {})")


def click_point(page, x_mm, y_mm, modifier=None):
    position = to_screen_coordinates(page, x_mm, y_mm)
    if modifier:
        page.keyboard.down(modifier)
    page.mouse.click(*position)
    if modifier:
        page.keyboard.up(modifier)


def drag_mouse(page, *points_mm):
    start, *waypoints = (to_screen_coordinates(page, *point) for point in points_mm)
    page.mouse.move(*start)
    page.mouse.down()
    for point in waypoints:
        page.mouse.move(*point, steps=2)
    page.mouse.up()


def submit_form(page, **values):
    """Fill in the fields of the open form by name, and press its Save button."""
    for name, value in values.items():
        field = page.locator(f"#form-dialog [name={name}]")
        (field.select_option if field.evaluate("field => field.matches('select')") else field.fill)(value)
    page.get_by_role("button", name="Save").click()
    # The dialog keeps the keyboard until the server has answered.
    expect(page.locator("#form-dialog[open] button:disabled")).to_have_count(0)


def expect_count(page, name, expected):
    expect(page.locator(f"[data-class={name}] .count")).to_have_text(str(expected))


def get_counts(page):
    """Return the non-zero counts that the page displays, by class."""
    counts = page.locator("#counted-classes .class").evaluate_all(
        "buttons => buttons.map((button) => [button.dataset.class, Number(button.querySelector('.count').textContent)])"
    )
    return {name: count for name, count in counts if count}
