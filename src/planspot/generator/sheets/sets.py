"""The composition of views into sheets, and of sheets into a set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from planspot.core import UNKNOWN, Array, PlanspotError, Spotting, View, make_transform, transform_points
from planspot.core.geometry.boxes import compute_box_sizes, pad_boxes, union_boxes
from planspot.generator.assembly import assemble_plan, transform_symbols
from planspot.generator.building import BUILDINGS
from planspot.generator.canvas import Canvas
from planspot.generator.sampling import RandomSampler, StyleSampler
from planspot.generator.sheets import side_views, small_views, top_views
from planspot.generator.sheets.floors import GeneratedFloor
from planspot.generator.sheets.sketch import Sketch
from planspot.generator.stroke_builder import StrokeBuilder

MIN_AREA_M2, MAX_AREA_M2 = 30, 700
MAX_WIDTH_MM = 150_000
FURNISHING = ("furniture", "appliance", "other", "label", "marker")
MIN_GAP_MM, MAX_GAP_MM = 2_000, 7_000  # between views
TITLE_HEIGHT_MM = 500
TITLES = {
    "elevation": ("FRONT ELEVATION", "FACHADA", "Front Elevation Plan", "南立面图"),
    "section": ("SECTION A-A", "CORTE AA", "Разрез 1-1"),
    "detail": ("DETAIL 3", "DETALLE"),
    "legend": ("LEGEND", "SIMBOLOGIA"),
    "schedule": ("DOOR SCHEDULE", "门窗表"),
    "site_plan": ("SITE PLAN", "LAGEPLAN"),
    "roof_plan": ("ROOF PLAN", "PLANTA DE COBERTURA"),
    "framing_plan": ("FRAMING PLAN",),
    "foundation_plan": ("FOUNDATION PLAN",),
    "title_block": ("",),
}
# The probability that a floor's plan is followed by each other view.
VIEW_PROBABILITIES = {
    "copy": 0.2,
    "enlargement": 0.2,
    "services_plan": 0.35,
    "ceiling_plan": 0.25,
    "structure": 0.3,
    "roof_plan": 0.7,
    "site_plan": 0.5,
    "elevation": 1.0,
    "section": 1.0,
    "detail": 0.7,
    "legend": 0.3,
    "schedule": 0.35,
    "title_block": 0.2,
}


@dataclass(frozen=True, eq=False)
class DraftedView:
    """A view's contents at any position, and its truth except for the box."""

    canvas: Canvas
    truth: View


def generate_set(seed: int, sheet_count: int = 1, *, title_probability: float = 0.7) -> Spotting:
    """Generate the sheets of one project: floor plans, their repeats, and the other views of a set.

    Args:
        seed: Non-negative random seed. Equal arguments give equal sets.
        sheet_count: The number of pages. Each has a border and one to four views.
        title_probability: The probability that a view has a title.

    Returns:
        Exact labels, with the true `views` and `view`. Each floor has one counted view.
        Doors and windows that are drawn face on have their class, as on a drafter's layers.

    Raises:
        PlanspotError: `seed` is negative, or `sheet_count` is less than 1.
    """
    if seed < 0 or sheet_count < 1:
        raise PlanspotError(f"expected `seed` >= 0 and `sheet_count` >= 1, got {seed} and {sheet_count}")
    rng = RandomSampler(seed)
    drafts = _draft_views(rng, title_probability)
    canvas, pages, x = Canvas(), {}, 0.0
    views: list[View] = []
    view_indices: list[int] = []  # one per symbol of `canvas`
    for page_number in range(1, sheet_count + 1):
        boxes = []
        for draft, box in _arrange_views(canvas, list(islice(drafts, rng.randint(1, 4))), x, rng):
            view_indices += [len(views)] * len(draft.canvas.symbols)
            views.append(replace(draft.truth, bbox_mm=tuple(box.tolist())))
            boxes.append(box)
        border = pad_boxes(union_boxes(np.array(boxes)), MAX_GAP_MM / 2)
        builder = StrokeBuilder()
        builder.add_rect(*border.tolist())
        canvas.add_symbol("other", builder.build())
        view_indices.append(UNKNOWN)
        pages[page_number] = tuple(pad_boxes(border, 1_000).tolist())
        x = border[2] + 2 * MAX_GAP_MM
    sheets = assemble_plan(canvas, StyleSampler(rng), standard_layers=True)
    view = np.repeat(view_indices, [len(symbol.strokes) for symbol in canvas.symbols]).astype(np.int32)
    return replace(sheets, drawing=replace(sheets.drawing, pages=pages), views=tuple(views), view=view)


def _draft_views(rng: RandomSampler, title_probability: float) -> Iterator[DraftedView]:
    """Yield the plan of each floor from the first upwards, each followed by a random choice of other views."""
    weights = {name: entry.weight for name, entry in BUILDINGS.items() if name != "structure"}
    building = rng.sample_weighted(weights)
    low, high = BUILDINGS[building].area_m2

    def make_draft(canvas: Canvas, kind: str, title: str, *, counted: bool = False, multiplier: int = 1) -> DraftedView:
        title = title if rng.sample_bool(title_probability) else ""
        return DraftedView(canvas, View(kind, (0, 0, 0, 0), title, counted, multiplier=multiplier if title else 1))

    floor_numbers = count(1)
    while True:
        area_m2 = rng.sample_log_uniform(low, max(low, min(high, MAX_AREA_M2)))
        area_m2 = MIN_AREA_M2 if building == "house" and rng.sample_bool(0.25) else area_m2
        floor, canvas = GeneratedFloor.sample(rng, building, area_m2), Canvas()
        floor.draw(canvas)
        numbers = list(islice(floor_numbers, rng.choose(1, 1, 1, 1, 3)))
        level = f"LEVEL {numbers[0]}" if len(numbers) == 1 else f"LEVELS {numbers[0]} TO {numbers[-1]}"
        yield make_draft(canvas, "plan", f"{level} PLAN", counted=True, multiplier=len(numbers))
        for name in rng.sample(list(VIEW_PROBABILITIES), len(VIEW_PROBABILITIES)):
            if rng.sample_bool(VIEW_PROBABILITIES[name]):
                canvas, kind, subject = _draw_view(name, floor, area_m2, rng)
                if canvas.symbols:
                    yield make_draft(canvas, kind, f"{level} {subject}" if subject else rng.choice(TITLES[kind]))


def _draw_view(name: str, floor: GeneratedFloor, area_m2: float, rng: RandomSampler) -> tuple[Canvas, str, str]:
    """Return the canvas and kind of the view `name`, and for a repeat of `floor` the end of its title."""
    sketch, footprint = Sketch(rng), floor.footprint
    box = np.array(footprint.bounds)
    if name in ("copy", "enlargement"):
        canvas = Canvas()
        if name == "copy":
            floor.draw(canvas, without=("dimension", "axis", "label"))
            matrix = make_transform(
                angle=rng.choose(0, math.pi / 2, rng.uniform(0, math.tau)), scale_x=rng.sample_sign()
            )
            return _transform_canvas(canvas, matrix), "plan", "FURNITURE PLAN"
        size = compute_box_sizes(box) * rng.uniform(0.5, 0.7)
        corner = box[:2] + (compute_box_sizes(box) - size) * [rng.random(), rng.random()]
        floor.draw(canvas, without=("dimension", "axis"), within=np.r_[corner, corner + size])
        return canvas, "plan", "ENLARGED PLAN"
    if name in ("services_plan", "ceiling_plan"):
        is_ceiling = name == "ceiling_plan"
        (top_views.draw_ceiling if is_ceiling else top_views.draw_services)(sketch, footprint)
        canvas = sketch.build()
        floor.draw(canvas, without=FURNISHING + ("fixture", "door") * (is_ceiling and rng.sample_bool(0.6)))
        return canvas, name, "REFLECTED CEILING PLAN" if is_ceiling else "ELECTRICAL PLAN"
    if name == "structure":
        structure, canvas = GeneratedFloor.sample(rng, "structure", area_m2), Canvas()
        structure.draw(canvas)
        return canvas, "foundation_plan" if len(structure.plan.only("foundation", "pile")) else "framing_plan", ""
    if name in ("roof_plan", "site_plan"):
        (top_views.draw_roof_plan if name == "roof_plan" else top_views.draw_site_plan)(sketch, footprint)
        canvas = sketch.build()
        if name == "roof_plan" and rng.sample_bool(0.5):
            floor.draw(canvas, without=tuple(set(floor.plan.taxonomy.names) - {"axis", "dimension"}))
        scale = rng.choose(1, 1, 0.5, 0.25) if name == "site_plan" else rng.choose(1, 1, 1, 0.5)
        scale = min(scale, rng.uniform(15_000, 90_000) / compute_box_sizes(_measure_canvas(canvas)).max())
        return _transform_canvas(canvas, make_transform(scale_x=scale, scale_y=scale)), name, ""
    if name in ("elevation", "section"):
        width = max(rng.choice(compute_box_sizes(box).tolist()), 4_000) * rng.choose(1, 1, 1, 1, 2, 4)
        width = min(width, MAX_WIDTH_MM)
        (side_views.draw_elevation if name == "elevation" else side_views.draw_section)(sketch, width)
        return sketch.build(), name, ""
    {
        "detail": small_views.draw_detail,
        "legend": small_views.draw_legend,
        "schedule": small_views.draw_schedule,
        "title_block": small_views.draw_title_block,
    }[name](sketch)
    return sketch.build(), name, ""


def _arrange_views(
    canvas: Canvas, drafts: list[DraftedView], left: float, rng: RandomSampler
) -> list[tuple[DraftedView, Array]]:
    """Add `drafts` and their titles to `canvas` in two columns from x = `left`, and return the box of each."""
    placed: list[tuple[DraftedView, Array]] = []
    for start_index in range(0, len(drafts), 2):
        bottom = 0.0
        for draft in drafts[start_index : start_index + 2]:
            box = _measure_canvas(draft.canvas)
            shift = np.array([left, bottom]) - box[:2]
            moved = _transform_canvas(draft.canvas, make_transform(*shift))
            canvas.symbols += moved.symbols
            canvas.texts += moved.texts
            box = box + np.tile(shift, 2)
            if draft.truth.title:
                is_heading = draft.truth.kind in ("legend", "schedule")
                y = box[3] + TITLE_HEIGHT_MM / 2 if is_heading else box[1] - 2 * TITLE_HEIGHT_MM
                canvas.add_text(draft.truth.title, left, y, TITLE_HEIGHT_MM)
            placed.append((draft, box))
            bottom = box[3] + rng.uniform(MIN_GAP_MM, MAX_GAP_MM) + 2 * TITLE_HEIGHT_MM
        left = max(box[2] for _, box in placed) + rng.uniform(MIN_GAP_MM, MAX_GAP_MM)
    return placed


def _measure_canvas(canvas: Canvas) -> Array:
    return union_boxes(transform_symbols(canvas.symbols).bounds)


def _transform_canvas(canvas: Canvas, matrix: Array) -> Canvas:
    """Return `canvas` under a similarity transform. Texts keep their direction."""
    positions = transform_points(np.reshape([(text.x, text.y) for text in canvas.texts], (-1, 2)), matrix).tolist()
    scale = math.hypot(*matrix[:2, 0])
    return Canvas(
        [replace(symbol, matrix=matrix @ symbol.matrix) for symbol in canvas.symbols],
        [
            replace(text, x=x, y=y, height=text.height * scale)
            for text, (x, y) in zip(canvas.texts, positions, strict=True)
        ],
    )
