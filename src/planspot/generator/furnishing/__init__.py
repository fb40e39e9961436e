"""Furniture, fixtures and appliances, in one sampled drafting style per plan."""

import numpy as np

from planspot.generator.canvas import Canvas, Floor, Room, Use
from planspot.generator.furnishing.captions import add_captions
from planspot.generator.furnishing.layout import RoomLayout
from planspot.generator.furnishing.rooms import FIXTURE_FURNISHERS, FURNISHERS
from planspot.generator.furnishing.symbol_cache import SymbolCache
from planspot.generator.library import SymbolLibrary
from planspot.generator.sampling import RandomSampler

__all__ = ["add_furnishing"]

UNFURNISHED_PROBABILITY = 0.07
FIXTURES_ONLY_PROBABILITY = 0.25
STROKES_PER_ROOM = 70  # Typical of walls and openings. The stroke budget is proportional to it.
MIN_STROKE_BUDGET = 1500
MIN_WET_ROOM_BUDGET = 900  # Enough for one of each fixture.
CONVERTIBLE_USES = ("office", "store", "meeting", "classroom", "laboratory", "shop", "ward", "dining", "bedroom")


def add_furnishing(
    canvas: Canvas, floor: Floor, numpy_rng: np.random.Generator, library: SymbolLibrary | None = None
) -> None:
    """Add symbols to `canvas` according to each room's use. Some plans get only fixtures, and a few get nothing.

    Args:
        canvas: The plan so far. Its stroke count scales the stroke budget.
        floor: The rooms to furnish.
        numpy_rng: The source of all random choices.
        library: Symbols to mix with the parametric ones.
    """
    rng = RandomSampler.from_numpy(numpy_rng)
    if rng.sample_bool(UNFURNISHED_PROBABILITY):
        return
    symbols = SymbolCache(rng, library)
    furnishers = FIXTURE_FURNISHERS if symbols.get_style("fixtures only", FIXTURES_ONLY_PROBABILITY) else FURNISHERS
    _add_wet_rooms(floor, rng)
    start_index = len(canvas.symbols)
    stroke_count = sum(len(symbol.strokes) for symbol in canvas.symbols)
    base_budget = max(MIN_STROKE_BUDGET, stroke_count, STROKES_PER_ROOM * len(floor.rooms))
    rooms = [room for room in floor.rooms if room.use in furnishers]
    rng.shuffle(rooms)
    # Fixtures are counted by kind, so their rooms have a budget that furniture cannot exhaust.
    wet_rooms = [room for room in rooms if room.use in FIXTURE_FURNISHERS]
    dry_rooms = [room for room in rooms if room.use not in FIXTURE_FURNISHERS]
    if rng.sample_bool(0.6):  # Stoves, refrigerators and beds are rarer than toilets and chairs.
        wet_rooms.sort(key=lambda room: room.use != "kitchen")
        dry_rooms.sort(key=lambda room: room.use not in ("bedroom", "hotel_room", "ward", "dormitory"))
    _furnish_rooms(canvas, wet_rooms, symbols, base_budget * rng.sample_log_uniform(0.6, 1.4), MIN_WET_ROOM_BUDGET)
    _furnish_rooms(canvas, dry_rooms, symbols, base_budget * rng.sample_log_uniform(0.4, 1.5), 0)
    add_captions(canvas, canvas.symbols[start_index:], symbols.style)


def _add_wet_rooms(floor: Floor, rng: RandomSampler) -> None:
    """Change the use of a few rooms to washrooms and kitchens, so that their kinds are common."""
    uses: tuple[Use, ...] = ("toilet_block", "kitchen", "bathroom", "toilet_block")
    max_area = 60e6
    if floor.building in ("house", "flats"):
        uses, max_area = ("bathroom", "kitchen", "bathroom", "bathroom"), 14e6
    rooms = [room for room in floor.rooms if room.use in CONVERTIBLE_USES and room.width * room.depth < max_area]
    for room, use in zip(rng.sample(rooms, (len(rooms) + 1) // 2), uses[: rng.randint(1, 4)], strict=False):
        room.use = use


def _furnish_rooms(
    canvas: Canvas, rooms: list[Room], symbols: SymbolCache, budget: float, min_room_budget: float
) -> None:
    """Furnish `rooms` in order until about `budget` strokes have been added."""
    for index, room in enumerate(rooms):
        # Limit each room, so that a large one cannot exhaust the budget of the remaining rooms.
        room_budget = max(min_room_budget, budget * min(1, max(0.4, 2 / (len(rooms) - index))))
        layout = RoomLayout(canvas, room, symbols.rng, room_budget)
        FURNISHERS[room.use](layout, symbols)
        budget -= room_budget - layout.budget
        if budget <= 0:
            return
