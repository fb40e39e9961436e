"""Conversion of a canvas to a `Spotting`, with sampled layer and block conventions."""

from collections import Counter
from dataclasses import replace

import numpy as np

from planspot.core import TEXT, UNKNOWN, Array, Drawing, Evidence, References, Scale, Spotting, Strokes, Taxonomy, Texts
from planspot.core.arrays import compute_offsets, compute_ragged_indices, factorize
from planspot.generator.building.elements import ROUNDING_OFFSET
from planspot.generator.canvas import Canvas, PlacedSymbol
from planspot.generator.file_structure import remove_empty_references, vary_blocks, vary_layers
from planspot.generator.sampling import StyleSampler
from planspot.generator.subjects import SUBJECTS, sample_block_name

# fmt: off
_SCHEME_CLASSES = (
    "wall", "door", "window", "curtain_wall", "column", "stair", "lift", "railing", "furniture", "fixture", "axis",
    "dimension", "label", "other",
)
_LAYER_SCHEMES = {
    "revit": "A-WALL A-DOOR A-GLAZ A-GLAZ-CWMG S-COLS S-STRS Q-SPCQ A-FLOR-HRAL "
        "I-FURN P-SANR-FIXT S-GRID A-ANNO-DIMS G-ANNO-TEXT A-DETL",
    "tarch": "WALL WINDOW WINDOW CURTWALL COLUMN STAIR EVTR HANDRAIL FURN LVTRY DOTE PUB_DIM PUB_TEXT 0",
    "english": "Walls Doors Windows Glazing Columns Stairs Lift Railing Furniture Sanitary Grid Dimensions Text 0",
    "spanish": "MUROS PUERTAS VENTANAS VIDRIO COLUMNAS ESCALERAS ASCENSOR BARANDA "
        "MOBILIARIO SANITARIOS EJES COTAS TEXTOS 0",
    "portuguese": "PAREDES PORTAS JANELAS VIDROS PILARES ESCADA ELEVADOR CORRIMAO MOBILIA LOUCAS EIXOS COTAS TEXTO 0",
    "german": "Wand Tür Fenster Fassade Stütze Treppe Aufzug Geländer Möbel Sanitär Achsen Bemaßung Text 0",
    "french": "Murs Portes Fenêtres Vitrage Poteaux Escalier Ascenseur Garde-corps "
        "Mobilier Sanitaires Axes Cotation Texte 0",
    "italian": "MURI PORTE FINESTRE VETRATE PILASTRI SCALE ASCENSORE RINGHIERA ARREDI SANITARI ASSI QUOTE TESTI 0",
    "russian": "Стены Двери Окна Витражи Колонны Лестницы Лифт Ограждения Мебель Сантехника Оси Размеры Текст 0",
    "chinese": "墙体 门 窗 幕墙 柱 楼梯 电梯 栏杆 家具 洁具 轴线 标注 文字 0",
}
_STRUCTURAL_CLASSES = ("beam", "hole", "pile", "foundation", "rebar")
_STRUCTURAL_LAYERS = {
    "revit": "S-BEAM A-FLOR S-FNDN S-FNDN S-RBAR",
    "tarch": "BEAM HOLE PILE BASE REIN",
    "english": "Beam Opening Pile Footing Reinforcement",
    "spanish": "VIGAS HUECOS PILOTES ZAPATAS ACERO",
    "portuguese": "VIGAS FUROS ESTACAS SAPATAS ARMADURA",
    "german": "Unterzug Aussparung Pfahl Fundament Bewehrung",
    "french": "Poutres Trémies Pieux Semelles Armatures",
    "italian": "TRAVI FORI PALI FONDAZIONI ARMATURE",
    "russian": "Балки Отверстия Сваи Фундамент Арматура",
    "chinese": "梁 板洞 桩 承台 钢筋",
}
# fmt: on
_SCHEME_WEIGHTS = {"english": 4, "standard": 2, "numbered": 3, "none": 1}  # Other schemes have the weight 1.
_BLOCK_PROBABILITIES = {"column": 0.4, "stair": 0.15, "hole": 0.1, "parking_space": 0.5, "window": 0.7, "wall": 0.1}
_FALLBACK_CLASSES = {"escalator": "stair", "appliance": "furniture", "marker": "label"}
# (class, target, probability that the class is drawn on the layer of the target).
_LAYER_MERGES = (
    ("curtain_wall", "window", 0.5), ("window", "door", 0.15), ("column", "wall", 0.15), ("railing", "stair", 0.3),
    ("lift", "stair", 0.3), ("fixture", "furniture", 0.35), ("appliance", "furniture", 0.4), ("stair", "other", 0.08),
    ("stair", "wall", 0.04), ("furniture", "other", 0.08), ("door", "other", 0.04), ("axis", "dimension", 0.05),
    ("dimension", "label", 0.06), ("window", "wall", 0.04), ("pile", "foundation", 0.2), ("hole", "other", 0.3),
    ("lift", "other", 0.15), ("lift", "wall", 0.05),
)  # fmt: skip


def transform_symbols(symbols: list[PlacedSymbol]) -> Strokes:
    """Return the concatenated strokes of `symbols`, in plan coordinates."""
    shapes = {id(symbol.strokes): symbol.strokes for symbol in symbols}
    shape_indices = {key: index for index, key in enumerate(shapes)}
    sizes = np.array([len(shape) for shape in shapes.values()])
    shape_index = np.array([shape_indices[id(symbol.strokes)] for symbol in symbols])
    symbol_index, index = compute_ragged_indices(sizes[shape_index])
    local = Strokes.concatenate(list(shapes.values()))[compute_offsets(sizes)[shape_index][symbol_index] + index]
    matrices = np.array([symbol.matrix for symbol in symbols])[np.repeat(symbol_index, local.counts), :2]
    x, y = local.points[:, :1], local.points[:, 1:]
    return Strokes(matrices[..., 0] * x + matrices[..., 1] * y + matrices[..., 2], local.offsets, local.sweep)


def assemble_plan(canvas: Canvas, style: StyleSampler, *, standard_layers: bool) -> Spotting:
    """Convert `canvas` to a labelled drawing. With `standard_layers`, use the taxonomy's layers and named blocks."""
    taxonomy, symbols = Taxonomy.default(), canvas.symbols
    resolved = {name: taxonomy.resolve(name) for name in {item.class_name for item in [*symbols, *canvas.texts]}}  # type: ignore[attr-defined]
    label, kind = np.array([resolved[symbol.class_name] for symbol in symbols], np.int32).T
    countable = taxonomy.countable[label]
    instance = np.where(countable, np.cumsum(countable) - 1, UNKNOWN).astype(np.int32)
    names = get_layer_names(taxonomy, None if standard_layers else style)
    layers = tuple(dict.fromkeys(names))
    class_layer = np.array([layers.index(name) for name in names], np.int32)
    class_colour = np.array([int(taxonomy.classes[names.index(name)].colour[1:], 16) for name in names], np.uint32)

    is_block = np.array([standard_layers or _sample_block_use(name, style) for name in taxonomy.names])
    copy_counts = Counter(id(symbol.strokes) for symbol in symbols)
    is_repeated = np.array([copy_counts[id(symbol.strokes)] > 1 for symbol in symbols])
    shares_block = np.array([symbol.shares_block and not standard_layers for symbol in symbols])
    head_index = np.maximum.accumulate(np.where(shares_block, 0, np.arange(len(symbols))))
    layer_label = label if standard_layers else _sample_layer_labels(symbols, label, taxonomy, style)[head_index]
    in_block = (countable | is_repeated) & is_block[layer_label] & ~shares_block
    blocks, block = _name_blocks([symbols[row] for row in np.flatnonzero(in_block)], None if standard_layers else style)
    ids = np.strings.add("R", np.arange(len(block)).astype(TEXT))
    references = References(ids, block, np.full(len(block), -1, np.int32), class_layer[layer_label[in_block]])
    reference = np.where(in_block, np.cumsum(in_block) - 1, -1).astype(np.int32)[head_index]

    text_geometry = np.array([(text.x, text.y, text.height, text.angle) for text in canvas.texts]).reshape(-1, 4)
    text_layers = class_layer[[resolved[text.class_name][0] for text in canvas.texts]]
    contents = np.array([text.content for text in canvas.texts], TEXT)
    texts = Texts(contents, text_geometry[:, :2], text_geometry[:, 2], text_geometry[:, 3], text_layers)

    symbol_index = np.repeat(np.arange(len(symbols)), [len(symbol.strokes) for symbol in symbols])
    drawing = Drawing.of(
        transform_symbols(symbols),
        layer=class_layer[layer_label][symbol_index],
        colour=class_colour[layer_label][symbol_index],
        origin=np.array([symbol.origin for symbol in symbols], np.uint8)[symbol_index],
        reference=reference[symbol_index],
        layers=layers,
        blocks=blocks,
        references=references,
        texts=texts,
        scale=Scale(1.0, "generator"),
    )
    if not standard_layers and not style.get_bool("regular structure", 0.15):
        drawing = vary_layers(vary_blocks(drawing, symbol_index, style), symbol_index, style)
    evidence = np.full(len(symbol_index), Evidence.GENERATOR, np.uint8)
    label, kind, instance = (column[symbol_index] for column in (label, kind, instance))
    plan = Spotting.from_drawing(drawing, label=label, kind=kind, instance=instance, evidence=evidence)
    return plan if standard_layers or style.get_bool("keeps duplicates", 0.2) else _remove_duplicate_lines(plan, style)


def _remove_duplicate_lines(plan: Spotting, style: StyleSampler) -> Spotting:
    """Keep one line of each coincident set, as the duplicate removal command of a CAD program does."""
    strokes = plan.drawing.strokes
    lines = np.flatnonzero(strokes.counts == 2)
    if style.get_bool("keeps the last", 0.35):
        lines = lines[::-1]
    start, end = strokes.points[strokes.offsets[lines]], strokes.points[strokes.offsets[lines] + 1]
    delta = end - start
    # The midpoint, the extents and the sign of the slope do not depend on the direction of a line.
    extent = np.round(np.abs(delta) + ROUNDING_OFFSET)
    extent[:, 0] *= np.where(extent[:, 1] > 0, np.sign(delta.prod(1)), 1)
    group = factorize(np.c_[np.round(start + end + ROUNDING_OFFSET), extent])
    keep = strokes.counts != 2
    keep[lines[np.unique(group, return_index=True)[1]]] = True
    plan = plan[keep]
    return replace(plan, drawing=remove_empty_references(plan.drawing))


def _sample_layer_labels(symbols: list[PlacedSymbol], label: Array, taxonomy: Taxonomy, style: StyleSampler) -> Array:
    """Return the class whose layer each symbol is on: its own `label`, or the `layer_class` of its subject."""
    layer_label = label.copy()
    for index, symbol in enumerate(symbols):
        if symbol.subject and style.get_bool(f"{symbol.subject} on a related layer", 0.6):
            layer_label[index] = taxonomy.index(SUBJECTS[symbol.subject].layer_class)
    return layer_label


def _sample_block_use(class_name: str, style: StyleSampler) -> bool:
    probability = 0 if style.get_bool("explodes all", 0.15) else _BLOCK_PROBABILITIES.get(class_name, 0.85)
    return style.get_bool(f"{class_name} blocks", probability)


def _name_blocks(symbols: list[PlacedSymbol], style: StyleSampler | None) -> tuple[tuple[str, ...], Array]:
    """Return one block name per distinct symbol, and the block index of each element of `symbols`.

    Names are sampled from `style`, or are numbered class names if it is None.
    """
    block_indices: dict[tuple[str, int], int] = {}
    keys = [(symbol.subject or symbol.class_name, id(symbol.strokes)) for symbol in symbols]
    block = np.array([block_indices.setdefault(key, len(block_indices)) for key in keys], np.int32)
    stem_counts: Counter[str] = Counter()
    names = []
    for name, _ in block_indices:
        stem = sample_block_name(name, style) if style else name.upper()
        stem_counts[stem.upper()] += 1
        copy_count = stem_counts[stem.upper()]
        names.append(stem if style and copy_count == 1 else f"{stem}_{copy_count}")
    return tuple(names), block


def get_layer_names(taxonomy: Taxonomy, style: StyleSampler | None) -> list[str]:
    """Return the layer name of each class: sampled from `style`, or the taxonomy's if `style` is None."""
    names = {entry.name: entry.layer for entry in taxonomy.classes}
    if style is None:
        return list(names.values())
    scheme = style.get_choice("scheme", dict.fromkeys(_LAYER_SCHEMES, 1) | _SCHEME_WEIGHTS)
    if scheme == "none":
        return ["0"] * len(names)
    if scheme == "numbered":
        stem = style.rng.choice(("Layer", "", "Capa ", "L-", "PEN"))
        suffixes = style.rng.sample(range(1, 99), len(names))
        names = {name: f"{stem}{suffix}" for name, suffix in zip(names, suffixes, strict=True)}
    elif scheme in _LAYER_SCHEMES:
        scheme_names = dict(zip(_SCHEME_CLASSES, _LAYER_SCHEMES[scheme].split(), strict=True))
        scheme_names.update(zip(_STRUCTURAL_CLASSES, _STRUCTURAL_LAYERS[scheme].split(), strict=True))
        names = {name: scheme_names.get(_FALLBACK_CLASSES.get(name, name), layer) for name, layer in names.items()}
    for name, target, probability in _LAYER_MERGES:
        if style.rng.sample_bool(probability):
            names[name] = names[target]
    return list(names.values())


def transfer_labels(saved: Drawing, plan: Spotting) -> Spotting:
    """Label `saved`, which is `plan` written as DXF and read again, so that the labels refer to the file's entities.

    The file must have each class on its standard layer, and each symbol as a block whose name ends in its instance ID.
    """
    labels = {entry.layer: label for label, entry in enumerate(plan.taxonomy.classes)}
    label = np.array([labels.get(layer, UNKNOWN) for layer in saved.layers], np.int32)[saved.layer]
    instance_ids = [int(saved.blocks[block].rpartition("_")[2]) for block in saved.references.block]
    instance = np.array([*instance_ids, UNKNOWN], np.int32)[saved.reference]
    kinds = np.full(plan.instance.max() + 2, UNKNOWN, np.int32)
    is_symbol = plan.instance != UNKNOWN
    kinds[plan.instance[is_symbol]] = plan.kind[is_symbol]
    evidence = np.full(len(saved), Evidence.GENERATOR, np.uint8)
    return Spotting.from_drawing(saved, label=label, kind=kinds[instance], instance=instance, evidence=evidence)
