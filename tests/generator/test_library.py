import ezdxf
import numpy as np
import pytest

from planspot.core import PlanspotError
from planspot.generator.canvas import Canvas, Floor, Room
from planspot.generator.furnishing import add_furnishing
from planspot.generator.library import SymbolLibrary


@pytest.fixture
def directory(tmp_path):
    """Create a library with one 400 × 700 toilet: a block that is inserted mirrored and far from the origin."""
    document = ezdxf.new()
    block = document.blocks.new("WC")
    block.add_lwpolyline([(0, 500), (0, 0), (400, 0), (400, 500)])
    block.add_arc((200, 500), 200, 0, 180)
    document.modelspace().add_blockref("WC", (9000, 5000), dxfattribs={"xscale": -1})
    (tmp_path / "toilet").mkdir()
    document.saveas(tmp_path / "toilet" / "one.dxf")
    return tmp_path


def test_sample_symbol_explodes_blocks_and_translates_to_origin(directory):
    strokes = SymbolLibrary.load(directory).sample_symbol("toilet", np.random.default_rng(0))
    assert strokes.bounds[:, :2].min(0) == pytest.approx([0, 0], abs=1e-6)
    assert strokes.bounds[:, 2:].max(0) == pytest.approx([400, 700])
    assert strokes.lengths.sum() == pytest.approx(1400 + 200 * np.pi)


def test_sample_symbol_with_missing_kind_returns_none(directory):
    assert SymbolLibrary.load(directory).sample_symbol("bed", np.random.default_rng(0)) is None


@pytest.mark.parametrize(
    "table",
    [
        b"file\trepo\ntoilet/one.dxf\tsome/plans\n",
        "Credits\r\n\r\nRepo\t File\r\nsome/plans \ttoilet\\one.dxf\r\n".encode("utf-8-sig"),
        "file\trepo\tcredit\ntoilet/one.dxf\tsome/plans\tÉcole\n".encode("cp1252"),
        b"file,repo\ntoilet/one.dxf,Some/Plans\n",
    ],
    ids=["plain", "from a spreadsheet", "cp1252", "comma-separated"],
)
def test_load_with_leave_out_repos_excludes_their_files(directory, table):
    (directory / "SOURCES.tsv").write_bytes(table)
    assert len(SymbolLibrary.load(directory, ["some/plans"])) == 0
    assert len(SymbolLibrary.load(directory, ["other/plans"])) == 1


def test_load_with_missing_source_columns_raises(directory):
    (directory / "SOURCES.tsv").write_text("file,author\ntoilet/one.dxf,some/plans\n")
    with pytest.raises(PlanspotError, match="columns file and repo"):
        SymbolLibrary.load(directory, ["some/plans"])


def test_load_with_empty_directory_raises(tmp_path):
    with pytest.raises(PlanspotError, match="no symbols"):
        SymbolLibrary.load(tmp_path)


def test_sample_symbol_with_invalid_file_raises_with_its_name(directory):
    (directory / "toilet" / "one.dxf").write_text("not a drawing")
    with pytest.raises(PlanspotError, match=r"one\.dxf"):
        SymbolLibrary.load(directory).sample_symbol("toilet", np.random.default_rng(0))


def test_add_furnishing_with_library_replaces_some_symbols(directory):
    library, canvas = SymbolLibrary.load(directory), Canvas()
    floor = Floor("house", [Room("bathroom", 2500, 3000, np.eye(3))], (0, 0, 2500, 3000), 50)
    for seed in range(40):
        add_furnishing(canvas, floor, np.random.default_rng(seed), library)
    is_from_library = [len(symbol.strokes) == 4 for symbol in canvas.symbols if symbol.class_name == "toilet"]
    assert 0.1 < np.mean(is_from_library) < 0.7


def test_sample_symbol_skips_hidden_layers_and_dimensions_and_keeps_solids(directory):
    document = ezdxf.new()
    document.layers.add("OFF").off()
    document.layers.add("FROZEN").freeze()
    modelspace = document.modelspace()
    modelspace.add_line((0, 0), (400, 0))
    modelspace.add_solid([(0, 100), (300, 100), (0, 300), (300, 300)])
    modelspace.add_linear_dim((0, -200), (0, 0), (400, 0)).render()
    for layer in ("OFF", "FROZEN"):
        modelspace.add_line((0, 0), (900, 900), dxfattribs={"layer": layer})
    document.saveas(directory / "toilet" / "one.dxf")

    strokes = SymbolLibrary.load(directory).sample_symbol("toilet", np.random.default_rng(0))
    assert strokes.bounds[:, 2:].max(0) == pytest.approx([400, 300])
    assert strokes.lengths.sum() == pytest.approx(400 + 2 * (300 + 200))
