"""The abbreviations that drafters write on or beside fixtures and appliances."""

from planspot.core import make_transform
from planspot.core.geometry.boxes import union_boxes
from planspot.generator.canvas import Canvas, PlacedSymbol
from planspot.generator.glyphs import Font
from planspot.generator.sampling import StyleSampler

# Per subject or kind: the probability that a plan with captions has one for it, and the alternatives.
CAPTIONS = {
    "refrigerator": (0.9, ("REF", "REF.", "REF", "FRIDGE", "F", "R", "REFRIG.", "F/F", "GEL.", "KS", "冰箱")),
    "dishwasher": (0.95, ("DW", "DW", "D/W", "D.W.", "LV", "GS")),
    "washing_machine": (0.8, ("W", "D", "W/D", "WM", "WASHER", "DRYER", "洗衣机")),
    "water_heater": (0.8, ("WH", "HWH", "HW", "BOILER")),
    "microwave": (0.7, ("MW", "MICRO", "OVEN")),
    "stove": (0.3, ("RANGE", "HOB", "COOKTOP", "STOVE")),
    "kitchen_sink": (0.25, ("SINK", "S-1", "PIA")),
    "sink": (0.2, ("LAV", "WHB", "WB", "L-1", "SINK")),
    "toilet": (0.25, ("WC", "W.C.", "WC-1", "EWC")),
    "squat_toilet": (0.2, ("WC", "IWC")),
    "urinal": (0.25, ("UR", "U-1", "URINAL")),
    "shower": (0.5, ("SHOWER", "SHWR", "SH", "DUCHA", "BOX")),
    "bathtub": (0.35, ("TUB", "BATH", "TUB/SHWR")),
    "drinking_fountain": (0.6, ("DF", "EWC")),
    "grab_bar": (0.2, ("GB", "GB-36", "GRAB BAR")),
    "dispenser": (0.2, ("TP", "SD", "PTD", "HD")),
    "bed": (0.15, ("BED", "QUEEN", "KING")),
    "wardrobe": (0.3, ("WARDROBE", "CL.", "ROBE")),
}


def add_captions(canvas: Canvas, symbols: list[PlacedSymbol], style: StyleSampler) -> None:
    """In some plans, add the CAPTIONS of `symbols` to `canvas`, as texts or as strokes of the class label."""
    if not style.get_bool("captions", 0.45):
        return
    font, height = Font.from_rng(style.rng.spawn_numpy_rng()), style.get_uniform("caption height", 70, 170)
    for symbol in symbols:
        name = symbol.subject or symbol.class_name
        if name not in CAPTIONS or not style.get_bool(f"{name} has a caption", CAPTIONS[name][0]):
            continue
        text = style.get_or_create(f"{name} caption", style.rng.choice, CAPTIONS[name][1])
        x0, y0, x1, y1 = union_boxes(symbol.strokes.bounds).tolist()
        is_inside = min(x1 - x0, y1 - y0) > 520
        x, y, _ = (symbol.matrix @ ((x0 + x1) / 2, (y0 + y1) / 2 if is_inside else y1 + 1.5 * height, 1)).tolist()
        x, y = x - font.measure_width(text, height) / 2, y - height / 2
        if style.get_bool("captions as strokes", 0.2):
            canvas.add_symbol("label", font.render_text(text, height), make_transform(x, y))
        else:
            canvas.add_text(text, x, y, height)
