import os
import subprocess
import sys

RECORD_ENVIRONMENT_AT_IMPORT = """
import os, sys

def record_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(record_import)
import planspot
planspot.spot(planspot.read(planspot.EXAMPLE)[:50])
"""


def test_spot_disables_telemetry_before_importing_onnxruntime():
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}

    process = subprocess.run(
        [sys.executable, "-c", RECORD_ENVIRONMENT_AT_IMPORT],
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )

    assert process.stdout.split() == ["1"]


def test_importing_models_disables_telemetry_through_the_api():
    script = """
import onnxruntime
onnxruntime.disable_telemetry_events = lambda: print("disabled")
import planspot.models.runtime
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split() == ["disabled"]
