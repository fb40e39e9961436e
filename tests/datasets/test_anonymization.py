import ezdxf
import numpy as np
import pyarrow.parquet as pq
import pytest
from archives import make_plan, read_files
from ezdxf.addons import text2path

from planspot import corrections, datasets
from planspot.rules import NameTable

NAME = "Zebulon"
SITE = (612_345_000, 5_432_109_000)


def make_plan_with_identifiers():
    document = make_plan(0, SITE)
    model, layer = document.modelspace(), {"layer": f"A-WALL-{NAME}"}
    for variable in ("$PROJECTNAME", "$LASTSAVEDBY", "$HYPERLINKBASE", "$STYLESHEET", "$MENU"):
        document.header[variable] = NAME
    document.header.custom_vars.append(NAME, NAME)
    document.layers.add(layer["layer"]).description = NAME
    document.linetypes.add(NAME, [2.0, 1.0, -1.0], description=NAME)
    document.styles.add(NAME, font=f"{NAME}.ttf")
    document.dimstyles.new(NAME)
    for table in (document.appids, document.views, document.ucs, document.materials, document.mline_styles):
        table.new(NAME)
    document.rootdict.add_xrecord(NAME).reset([(1, NAME)])
    document.layouts.new(NAME).add_text(NAME)

    line = model.add_line(SITE, np.add(SITE, 3000), layer | {"linetype": NAME, "color_name": f"{NAME}${NAME}"})
    line.set_xdata(NAME, [(1000, NAME)])
    line.set_hyperlink(NAME, NAME)
    line.new_extension_dict().add_dictionary_var(NAME, NAME)
    document.groups.new(NAME, NAME).extend([line])
    model.add_text(NAME, dxfattribs=layer | {"style": NAME, "insert": SITE})
    model.add_mtext(NAME, layer | {"insert": SITE})
    block = document.blocks.new(f"Door {NAME}", dxfattribs={"description": NAME})
    block.add_circle((0, 0), 400)
    block.add_text(NAME)
    block.add_attdef(NAME, (0, 0), NAME, dxfattribs={"prompt": NAME})
    model.add_blockref(block.name, SITE, layer).add_attrib(NAME, NAME, SITE)
    model.add_linear_dim(SITE, SITE, np.add(SITE, 900), text=NAME, dimstyle=NAME, dxfattribs=layer).render()
    leader = model.add_multileader_mtext(dxfattribs=layer)
    leader.quick_leader(NAME, ezdxf.math.Vec2(SITE), ezdxf.math.Vec2(500, 500))
    hatch = model.add_hatch(dxfattribs=layer)
    hatch.set_pattern_fill(NAME, definition=[[45, (0, 0), (0, 100), []]])
    hatch.paths.add_polyline_path(np.add(SITE, [(0, 0), (500, 0), (500, 500)]))
    model.add_image(document.add_image_def(f"{NAME}.png", (9, 9)), SITE, (90, 90), dxfattribs=layer)
    document.add_xref_def(f"{NAME}.dwg", f"{NAME}-site")
    model.add_blockref(f"{NAME}-site", SITE, layer)
    # These would reveal the site's position by their distance from it.
    model.add_line((0, 0), SITE, layer)
    for step in range(10):
        model.add_line((0, step), (900, step), layer)
    return document


def read_decompressed_bytes(directory):
    """Return all file names and contents under `directory`, including decompressed Parquet."""
    tables = [pq.read_table(path) for path in directory.rglob("*.parquet")]
    files = read_files(directory)
    plain = [*files, *(repr((table.schema.metadata, table.to_pylist())) for table in tables)]
    return b"".join([*files.values(), *map(str.encode, plain)]).lower()


def build_from_document(tmp_path, document, **settings):
    (tmp_path / NAME).mkdir()
    document.saveas(tmp_path / NAME / f"{NAME}.dxf")
    datasets.build(
        tmp_path / NAME,
        tmp_path / "shared/set",
        datasets.Settings(units="mm", **settings),
        workers=1,
        private=tmp_path / "private",
    )
    return tmp_path / "shared/set"


@pytest.mark.parametrize("anonymous", [True, False])
def test_build_embedded_name_is_stored_only_without_anonymisation(tmp_path, anonymous):
    dataset = datasets.load(
        build_from_document(
            tmp_path, make_plan_with_identifiers(), anonymous=anonymous, chunk_mm=14e3 if anonymous else 1e9
        )
    )
    for file_format in datasets.EXPORT_FORMATS:
        datasets.export_dataset(dataset, tmp_path / "shared" / file_format, file_format, pixels=64)
    shared = read_decompressed_bytes(tmp_path / "shared")
    assert any(NAME.lower().encode(code) in shared for code in ("utf-8", "utf-16-le")) != anonymous
    assert NAME in (tmp_path / "private/report.csv").read_text(encoding="utf-8")


def test_build_anonymous_removes_site_coordinates(tmp_path):
    (whole,) = datasets.load(build_from_document(tmp_path, make_plan_with_identifiers()), whole=True)
    assert whole.counts()["door"] == 4
    assert abs(whole.drawing.strokes.points).max() < 200_000


def test_build_anonymous_removes_exploded_text_and_logos(tmp_path):
    document = make_plan(0)
    model = document.modelspace()
    for x in range(0, 2400, 20):
        model.add_line((x, 0), (x + 15, 150), {"layer": "A-ANNO-TEXT"})
    model.add_circle((9000, 9000), 200, {"layer": "A-DOOR-IDEN"})
    document.blocks.new("EMBLEM").add_circle((0, 0), 300)
    document.blocks.new("Company logo").add_blockref("EMBLEM", (0, 0))
    model.add_blockref("Company logo", (0, 0), {"layer": "A-WALL"})
    (whole,) = datasets.load(build_from_document(tmp_path, document), whole=True)
    assert (len(whole.only("label")), len(whole)) == (1, 40 + 6 + 1)


def add_lettering(model, text, position, layer):
    """Draw `text` 400 mm high as outlines, as a plotter or an exploded font does."""
    glyphs = text2path.make_paths_from_str(text, ezdxf.fonts.fonts.FontFace(), size=400)
    for glyph in glyphs:
        for outline in glyph.sub_paths():
            model.add_lwpolyline(
                [(point + position).vec2 for point in outline.flattening(4)], dxfattribs={"layer": layer}
            )


@pytest.mark.parametrize("layer", ["A-WALL", "A-FURN", "A-MISC"])
def test_build_anonymous_removes_lettering_on_any_layer(tmp_path, layer):
    document = make_plan(0)
    add_lettering(document.modelspace(), "ZEBULON HOUSE", (8000, 12_000), layer)
    (whole,) = datasets.load(build_from_document(tmp_path, document), whole=True)
    assert len(whole) == 40 + 6


def test_build_anonymous_removes_triangulated_lettering(tmp_path):
    document, rng = make_plan(0), np.random.default_rng(0)
    for corner in rng.random((400, 2)) * (1800, 300) + 12_000:
        triangle = corner + rng.random((3, 2)) * 60
        document.modelspace().add_lwpolyline(triangle.tolist(), close=True, dxfattribs={"layer": "A-WALL"})
    (whole,) = datasets.load(build_from_document(tmp_path, document), whole=True)
    assert len(whole) == 40 + 6


def test_build_anonymous_removes_signature_and_unnamed_margin_content(tmp_path):
    document = make_plan(0)
    model, style = document.modelspace(), {"layer": "A-MISC"}
    model.add_spline([(9000 + 60 * step, 9000 + 400 * (step % 2)) for step in range(20)], dxfattribs=style)
    model.add_lwpolyline(
        [(-9000, -9000), (60_000, -9000), (60_000, 40_000), (-9000, 40_000)], close=True, dxfattribs=style
    )
    model.add_circle((45_000, 12_000), 300, {"layer": "A-WALL"})
    for radius in range(300, 1500, 100):
        model.add_circle((55_000, -5000), radius, style)
    (whole,) = datasets.load(build_from_document(tmp_path, document), whole=True)
    assert len(whole) == 40 + 6


@pytest.mark.parametrize("anonymous", [True, False])
def test_build_layer_with_class_drop_is_omitted(tmp_path, anonymous):
    document = make_plan(0)
    document.modelspace().add_circle((9000, 9000), 500, {"layer": "Q7"})
    document.modelspace().add_text(NAME, dxfattribs={"layer": "Q7", "insert": (9000, 9000)})
    document.modelspace().add_blockref("DOOR", (12_000, 9000), {"layer": "Q7"})
    (tmp_path / "layers.csv").write_text("layer,class\nQ7,Drop\n")
    table = NameTable.load(tmp_path / "layers.csv")
    (whole,) = datasets.load(build_from_document(tmp_path, document, table=table, anonymous=anonymous), whole=True)
    assert (len(whole), len(whole.drawing.texts)) == (40 + 6, 0)


def test_build_anonymous_after_keep_names_keeps_edits_without_names(tmp_path):
    document = make_plan(0)
    document.modelspace().add_line((5000, 5000), (9000, 5000), {"layer": f"A-WALL-{NAME}"})
    directory = build_from_document(tmp_path, document, anonymous=False)
    named = datasets.load(directory, whole=True)
    journal = corrections.Journal(named.get_corrections_path(named.names[0]))
    journal.append_edit(corrections.Edit(f"Set {NAME}", layer=corrections.LayerRule(f"A-WALL-{NAME}", "beam")))
    journal.append_edit(corrections.Edit(NAME, accepted=(f"symbols on layer A-WALL-{NAME} are not blocks",)))

    datasets.build(tmp_path / NAME, directory, datasets.Settings(units="mm"), workers=1, private=tmp_path / "private")

    (whole,) = datasets.load(directory, whole=True)
    assert whole.only("beam").drawing.strokes.lengths.tolist() == [4000]
    assert NAME.lower().encode() not in read_decompressed_bytes(directory)
