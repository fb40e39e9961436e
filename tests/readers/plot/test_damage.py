"""A damaged PDF or SVG gives a drawing or a one-line error. DAMAGED_COPIES sets the number of copies."""

import os
import random
import re

import numpy as np
import pytest
from plotted_files import make_floor_strokes, make_pdf_stream, plot_strokes, write_pdf, write_svg

from planspot.core import ReadError
from planspot.readers import read

COPY_COUNT = int(os.environ.get("DAMAGED_COPIES", "150"))
EXTREME_NUMBERS = [b"0", b"-1", b"1e308", b"1e999", b"99999999999999999999", b"0.00000000001", b"nan", b""]


def write_sample_pdf(path):
    content = (
        "q 5 5 m 500 9 l 400 390 l W n /OC /a BDC 10 10 m 40 90 70 50 100 10 c S EMC /X Do Q [2 1] 0 d "
        "10 10 m 90 10 l 90 20 l h b 10 10 m 90 20 l 10 20 l f BT /F 9 Tf 50 50 Td (1:200) Tj ET "
    )
    return write_pdf(
        path,
        content + plot_strokes(make_floor_strokes()[::4], 200),
        content,
        page="/Rotate 90 /UserUnit 1 /VP [<< /Measure << /X [<< /C 2.5 /U (in) >>] >> >>]",
        resources="/Properties << /a 3 0 R >> /XObject << /X 4 0 R >>",
        catalog="/OCProperties << /OCGs [3 0 R] /D << /OFF [] >> >>",
        extras=["<< /Type /OCG /Name (A) >>", make_pdf_stream("1 1 30 20 re B", "/Subtype /Form /BBox [0 0 20 50]")],
    )


def write_sample_svg(path):
    return write_svg(
        path,
        '<style>.a{stroke:rgb(1,2,3);stroke-width:2}</style><clipPath id="c"><circle r="300"/></clipPath>'
        '<symbol id="s" viewBox="0 0 30 30"><path d="M20 0A20 20 0 0 1 0 20L0 0z m3 3c1 5 4 5 9 0q2 2 4 0"/></symbol>'
        '<g class="a" clip-path="url(#c)" transform="matrix(1 0 0 1 5 5) rotate(10)">'
        '<use href="#s" x="9" width="60" height="60"/><rect x="4" y="4" width="400" height="90" rx="7"/></g>'
        '<polygon points="1,1 50,1 50,40" fill="#000"/><ellipse cx="90" cy="90" rx="20" ry="9" stroke="hsl(9,5%,5%)"/>'
        '<text x="5" y="9" font-size="7">3600</text>',
    )


def corrupt_bytes(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        kind = rng.random()
        if kind < 0.65 and (matches := list(re.finditer(rb"[\d.]+", data))):
            match = rng.choice(matches)
            data = data[: match.start()] + rng.choice(EXTREME_NUMBERS) + data[match.end() :]
        elif kind < 0.95:
            data = data[:start] + rng.randbytes(rng.randrange(3)) + data[start + rng.randrange(9) :]
        else:
            data = data[:start]
    return data


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "write_sample"), [("plan.pdf", write_sample_pdf), ("plan.svg", write_sample_svg)])
def test_read_damaged_copies_give_drawing_or_read_error(tmp_path, name, write_sample):
    file = write_sample(tmp_path / name)
    data = file.read_bytes()
    intact_count = len(read(file))
    stroke_counts = []
    for seed in range(COPY_COUNT):
        file.write_bytes(corrupt_bytes(data, random.Random(seed)))
        try:
            drawing = read(file)
        except ReadError as error:
            assert name in str(error) and "\n" not in str(error), seed
        else:
            assert np.isfinite(drawing.strokes.points).all() and np.isfinite(drawing.texts.position).all(), seed
            stroke_counts.append(len(drawing))
    # Both outcomes must occur, and some damage must leave every stroke readable.
    assert COPY_COUNT / 4 < len(stroke_counts) < COPY_COUNT
    assert stroke_counts.count(intact_count) > COPY_COUNT / 10
