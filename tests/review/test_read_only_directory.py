"""Review of a drawing in a directory that the user cannot write to."""

import json
import os
import site
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from sample_spotting import make_apartment

import planspot
from planspot import writers

NOBODY_ID = 65534  # Root ignores permissions, so it runs the commands as this user.


def find_command(options):
    """Return a planspot command that runs with `options`. Root's interpreter may be in a private directory."""
    system_python = f"/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}"
    for executable in (sys.executable, system_python):
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([executable, "-c", "import planspot.core"], capture_output=True, check=True, **options)
            return [executable, "-m", "planspot"]
    pytest.skip("other users cannot run this installation")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_review_in_read_only_directory_as_other_user_stores_corrections_that_spot_applies():
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        source = writers.write_output(make_apartment(), home / "plans" / "flat.dxf")
        for path, mode in ((source, 0o444), (source.parent, 0o555), (home, 0o777)):
            path.chmod(mode)
        environment = os.environ | {"HOME": name, "XDG_DATA_HOME": str(home / "data"), "NO_COLOR": "1"}
        environment["PYTHONPATH"] = os.pathsep.join([str(Path(planspot.__file__).parents[1]), *site.getsitepackages()])
        options = {"env": environment, "cwd": home}
        if os.geteuid() == 0:
            options |= {"user": NOBODY_ID, "group": NOBODY_ID, "extra_groups": []}
        command = find_command(options)
        arguments = ["review", source, "--no-browser", "--port", "0"]
        with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True, **options) as server:
            try:
                with httpx.Client(
                    base_url=server.stdout.readline().split()[-1], timeout=120, trust_env=False
                ) as client:
                    version = client.get("/api/version?drawing=flat.dxf").json()
                    edit = {"action": "place", "name": "hydrant", "corners": [[2000, 2000], [2600, 2300]]}
                    client.post("/api/edit?drawing=flat.dxf", json=version | edit).raise_for_status()
            finally:
                server.kill()
        subprocess.run([*command, "spot", source, "-o", "results"], check=True, **options)

        assert json.loads((home / "results" / "flat.json").read_bytes())["counts"]["hydrant"] == 1
        assert list(source.parent.iterdir()) == [source]
        (journal,) = home.rglob("flat.dxf.corrections.jsonl")
        assert journal.stat().st_uid != 0
