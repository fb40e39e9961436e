import csv
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor
from sample_spotting import FORMULA, MARKUP, make_apartment

from planspot import writers
from planspot.core import TEXT, View

SVG = "{http://www.w3.org/2000/svg}"


def write_and_read_csv(spotting, tmp_path):
    with writers.write_output(spotting, tmp_path / "flat.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_write_csv_has_one_row_per_symbol(tmp_path):
    rows = write_and_read_csv(make_apartment(x=-3000), tmp_path)
    assert [row["class"] for row in rows] == ["door"] * 3 + ["window"] * 2 + ["column", "furniture"]
    assert [row["width_mm"] for row in rows] == ["900", "900", "800", "1200", "1200", "", ""]
    assert (rows[0]["x_mm"], rows[0]["y_mm"], rows[0]["score"]) == ("-1550.0", "950.0", "0.98")
    assert (rows[3]["length_mm"], rows[3]["depth_mm"], rows[3]["angle_degrees"]) == ("1200", "200", "0.0")


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1+1", "\t=1"])
def test_write_csv_escapes_formulas_and_omits_legend_symbols(tmp_path, title):
    spotting, box = make_apartment(), (0, 0, 1, 1)
    views = (View("plan", box, title), View("legend", box, counted=False))
    rows = write_and_read_csv(replace(spotting, views=views, view=np.where(spotting.instance == 1, 1, 0)), tmp_path)
    assert len(rows) == 6
    assert (rows[-1]["view"], rows[-1]["layer"]) == (f"'{title}", f"'{FORMULA}")


def test_write_svg_has_one_path_per_symbol_and_escapes_markup(tmp_path):
    spotting = make_apartment(4.5e8, 5.4e9)
    texts = replace(spotting.drawing.texts, content=np.array([f"{MARKUP}\x07"], TEXT))
    spotting = replace(spotting, drawing=replace(spotting.drawing, texts=texts))
    root = ElementTree.parse(writers.write_output(spotting, tmp_path / "flat.svg")).getroot()
    doors = root.findall(f"{SVG}g[@class='door']/{SVG}path")
    assert len(doors) == 3
    # 10 m map to 1400 pixels inside a margin of 40, and y increases downwards.
    assert doors[0].get("d").startswith("M180.00,810.00 180.00,684.00")
    assert root.find(f"{SVG}g[@class='texts']/{SVG}text").text == f"{MARKUP} "


def test_write_png_draws_class_colour_at_symbol_position(tmp_path):
    pixels = np.asarray(Image.open(writers.write_output(make_apartment(), tmp_path / "flat.png")))[:, :2900]
    column = make_apartment().taxonomy.to_dict()["column"]["colour"]
    y, x = np.nonzero((pixels == ImageColor.getrgb(column)).all(2))
    assert (x.mean(), y.mean()) == pytest.approx((80 + 5000 * 0.28, 80 + 3000 * 0.28), abs=5)
