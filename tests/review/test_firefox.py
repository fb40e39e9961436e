"""The editor's history, reload, keys and downloads in Firefox, driven through Marionette."""

import json
import os
import shutil
import socket
import time

import pytest
from review_server import make_workspace, run_server
from sample_spotting import make_apartment

TIMEOUT_SECONDS = 60
DOOR_COUNT_SCRIPT = "return document.querySelector('[data-class=door] .count')?.textContent"


@pytest.fixture
def firefox(tmp_path):
    executable = shutil.which("firefox-esr")
    if not executable:
        pytest.skip("the Firefox test needs firefox-esr on PATH")
    from marionette_driver.marionette import Marionette

    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path / "downloads")}
    # Firefox contacts its vendor's services at startup. A proxy on a closed loopback port keeps it offline.
    preferences |= {
        "network.proxy.type": 1,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
    }
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": find_free_port()}
    (tmp_path / "downloads").mkdir()
    client = Marionette(bin=executable, port=find_free_port(), headless=True, prefs=preferences, gecko_log=os.devnull)
    try:
        client.start_session()
        yield client
    finally:
        client.cleanup()


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_editor_in_firefox_keeps_edits_over_reload_and_back_and_downloads(firefox, tmp_path):
    from marionette_driver.keys import Keys

    def wait_for_script(script, expected):
        wait_until(lambda: firefox.execute_script(script) == expected)

    def send_keys(*keys):
        firefox.find_element("css selector", "body").send_keys(*keys)

    (tmp_path / "plans").mkdir()
    (tmp_path / "plans" / "flat.dxf").write_text("placeholder")
    with run_server(make_workspace(tmp_path / "plans", lambda path: make_apartment(source=path))) as url:
        firefox.navigate(url)
        wait_for_script("return document.querySelector('#totals dd')?.textContent", "3")
        firefox.find_element("link text", "flat.dxf").click()
        wait_for_script(DOOR_COUNT_SCRIPT, "3")
        send_keys("2", Keys.ARROW_DOWN, Keys.DELETE, Keys.BACK_SPACE)
        wait_for_script(DOOR_COUNT_SCRIPT, "1")
        send_keys(Keys.CONTROL, "z")
        wait_for_script(DOOR_COUNT_SCRIPT, "2")

        firefox.refresh()
        wait_for_script(DOOR_COUNT_SCRIPT, "2")
        wait_for_script("return document.querySelector('nav [aria-selected=true]').id", "symbols-tab")
        send_keys("/")  # Firefox would open its quick find bar.
        wait_for_script("return document.querySelector('#plan').dataset.tool", "measure")
        firefox.find_element("css selector", "#export [value=json]").click()
        download = tmp_path / "downloads" / "flat.json"
        wait_until(lambda: download.exists() and download.stat().st_size)
        assert json.loads(download.read_bytes())["counts"]["door"] == 2

        firefox.go_back()
        wait_for_script("return document.querySelector('#totals dd')?.textContent", "2")
        firefox.go_forward()
        wait_for_script(DOOR_COUNT_SCRIPT, "2")
