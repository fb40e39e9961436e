import pytest


@pytest.fixture(autouse=True)
def read_in_process(monkeypatch):
    """Run the readers in the test's process, where patched limits and warning filters apply."""
    monkeypatch.setenv("PLANSPOT_READ_IN_PROCESS", "1")
