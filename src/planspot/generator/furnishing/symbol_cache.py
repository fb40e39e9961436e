"""The per-plan cache of furnishing symbols."""

from collections.abc import Callable

from planspot.core import Box, Strokes, make_transform
from planspot.generator.furnishing import quadrants
from planspot.generator.furnishing.fine_detail import add_fine_detail, simulate_projection, tessellate_curves
from planspot.generator.furnishing.layout import Group
from planspot.generator.furnishing.patterns import split_into_dashes
from planspot.generator.furnishing.symbol_specs import (
    OPEN_DOOR_PROBABILITIES,
    PLAIN_SYMBOLS,
    SYMBOL_SPECS,
    VARIANT_WEIGHTS,
    SymbolSpec,
)
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import RandomSampler, StyleSampler
from planspot.generator.stroke_builder import SymbolBuilder

MAX_LIBRARY_ATTEMPTS = 6
MIN_FINE_DETAIL_DEPTH_MM = 240
MAX_LIBRARY_STROKES = 700  # Copies of a larger library symbol would exhaust the stroke budget.


class SymbolCache:
    """The symbols and groups of one plan. Each variant is drawn once, so its copies become references to one block."""

    def __init__(self, rng: RandomSampler, library: SymbolLibrary | None) -> None:
        self.rng, self.library, self._rng = rng, library, rng.spawn_numpy_rng()
        self.detail = rng.triangular(0.05, 1, 0.9)
        self._library_probability = rng.choose(0.15, 0.35, 0.6) if library else 0
        self._variant_count = rng.choose(1, 1, 2, 3)
        self._scale = rng.choose(1, 1, 1, rng.uniform(0.8, 1.08))  # Marketing plans undersize furniture.
        self._cache: dict[tuple[object, int], Group] = {}
        self.style = StyleSampler(rng)
        self.get_style = self.style.get_bool
        self.shows_door_swings = rng.sample_bool(0.35)

    def __getitem__(self, source: "str | Callable[[SymbolCache], Group]") -> Group:
        """Return a cached variant of the SYMBOL_SPECS entry named `source`, or of the group that `source` builds."""
        key = source, int(self.rng.random() * self._variant_count)
        if key not in self._cache:
            self._cache[key] = (
                self.create_symbol(source) if isinstance(source, str) else source(self).centre_on_origin()
            )
        return self._cache[key]

    def create_builder(self) -> SymbolBuilder:
        return SymbolBuilder(self.rng, min(1, max(0.03, self.detail + self.rng.uniform(-0.2, 0.2))))

    def create_symbol(self, name: str, width: float | None = None) -> Group:
        """Return a new, uncached symbol of SYMBOL_SPECS, or a variant of it. `width` is sampled by default."""
        rng = self.rng
        name = rng.sample_weighted(VARIANT_WEIGHTS[name]) if name in VARIANT_WEIGHTS else name
        spec = SYMBOL_SPECS[name]
        prefers_library = width is None and rng.sample_bool(self._library_probability)
        if prefers_library and (symbol := self.sample_library_symbol(name)):
            return symbol
        depth = rng.uniform(*spec.depth) * self._scale
        width = width or (depth if spec.width == spec.depth else rng.uniform(*spec.width) * self._scale)
        builder = self.create_builder()
        spec.draw(builder, width, depth)
        strokes, box = builder.build(), (-width / 2, 0, width / 2, depth)
        if name in PLAIN_SYMBOLS:
            return Group.from_strokes(spec.class_name, strokes, box)
        if self.shows_door_swings and rng.sample_bool(OPEN_DOOR_PROBABILITIES.get(name, 0)):
            strokes = Strokes.concatenate([strokes, self.make_door_swings(width, depth)])
        return self._degrade_symbol(spec, strokes, box)

    def make_door_swings(self, width: float, front: float) -> Strokes:
        builder = self.create_builder()
        quadrants.draw_door_swings(builder, width, front)
        dash = self.rng.uniform(40, 110)
        strokes = builder.build()
        return split_into_dashes(strokes, (dash, dash / 2))[0] if self.get_style("dashed swings", 0.1) else strokes

    def sample_library_symbol(self, name: str) -> Group | None:
        """Return a slightly rescaled library symbol within about the size range of `name`, or None."""
        spec, rng = SYMBOL_SPECS[name], self.rng
        for _ in range(MAX_LIBRARY_ATTEMPTS):
            strokes = self.library.sample_symbol(spec.library_category, self._rng) if self.library else None
            if strokes is None:
                return None
            width, depth = strokes.bounds[:, 2:].max(0).tolist()
            is_in_range = all(
                0.8 * low < size < 1.2 * high for size, (low, high) in ((width, spec.width), (depth, spec.depth))
            )
            if is_in_range and len(strokes) < MAX_LIBRARY_STROKES * self.detail:
                scale_y = rng.uniform(0.9, 1.08) * self._scale
                scale_x = scale_y * rng.choose(1, 1, rng.uniform(0.88, 1.12)) * rng.sample_sign()
                strokes = strokes.apply_transform(make_transform(-width / 2 * scale_x, 0, 0, scale_x, scale_y))
                half = width * abs(scale_x) / 2
                return self._degrade_symbol(spec, strokes, (-half, 0, half, depth * scale_y))
        return None

    def _degrade_symbol(self, spec: SymbolSpec, strokes: Strokes, box: Box) -> Group:
        if self.rng.sample_bool(0.65 if self.get_style("faceted", 0.35) else 0.1):
            strokes = tessellate_curves(strokes, self.rng)
        is_large = box[3] > MIN_FINE_DETAIL_DEPTH_MM
        is_furniture = spec.class_name in ("sofa", "bed", "chair", "table", "furniture")
        detail_probability = (0.7 if self.get_style("vendor blocks", 0.45) else 0.12) * (1 if is_furniture else 0.55)
        if is_large and self.rng.sample_bool(detail_probability):
            strokes = add_fine_detail(strokes, box, self.rng, is_furniture)
        if self.style.sample_occurrence("projected families", 0.25):
            strokes = simulate_projection(strokes, self.rng)
        return Group.from_strokes(spec.class_name, strokes, box)
