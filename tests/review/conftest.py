import pytest
from chromium import launch_browser


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def source(tmp_path):
    (tmp_path / "plan.dxf").write_text("placeholder")
    return tmp_path / "plan.dxf"
