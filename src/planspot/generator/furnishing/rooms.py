"""One furnishing function per room use."""

from collections.abc import Callable

from planspot.generator.furnishing import offices, sets, washrooms
from planspot.generator.furnishing.fitted_rooms import furnish_auditorium, furnish_kitchen
from planspot.generator.furnishing.layout import RIGHT_ANGLE, Group, RoomLayout
from planspot.generator.furnishing.symbol_cache import SymbolCache

GroupSource = str | Callable[[SymbolCache], Group]


def _place_first_fit(
    layout: RoomLayout, symbols: SymbolCache, *sources: GroupSource, corner_probability: float = 0.3
) -> int | None:
    for source in sources:
        if (wall := layout.place_against_wall(symbols[source], corner_probability)) is not None:
            return wall
    return None


def _place_some(layout: RoomLayout, symbols: SymbolCache, probability: float, *sources: GroupSource) -> None:
    for source in sources:
        if symbols.rng.sample_bool(probability):
            layout.place_against_wall(symbols[source], corner_probability=0.5)


def _place_opposite(layout: RoomLayout, symbols: SymbolCache, wall: int | None, source: GroupSource) -> None:
    if wall is not None:
        layout.place_against_wall(symbols[source], corner_probability=0, walls=[(wall + 2) % 4])


def _place_built_in(layout: RoomLayout, symbols: SymbolCache, probability: float) -> None:
    """With `probability`, place a unit that spans the shorter wall."""
    wall = min(layout.sample_wall_order(), key=layout.get_wall_length)
    if symbols.rng.sample_bool(probability) and 900 < layout.get_wall_length(wall) < 5000:
        fitted = symbols.create_symbol(
            symbols.rng.choose("built_in", "built_in", "wardrobe", "cabinet"), layout.get_wall_length(wall)
        )
        any(layout.try_place(fitted, *layout.get_wall_pose(side, fitted.width / 2)) for side in (wall, (wall + 2) % 4))


def _place_in_corner(layout: RoomLayout, symbols: SymbolCache, probability: float, *sources: str) -> bool:
    """With `probability`, fit one of `sources` into a corner by its back left; return whether it was placed."""
    if not symbols.rng.sample_bool(probability):
        return False
    symbol = symbols[symbols.rng.choice(sources)]
    return layout.place_in_corner(symbol) is not None


def furnish_changing_room(layout: RoomLayout, symbols: SymbolCache) -> None:
    for wall in layout.sample_wall_order()[: symbols.rng.randint(1, 3)]:
        layout.place_row(symbols["locker"], wall, symbols.rng.randint(4, 24))
    if layout.area_m2 > 30:
        layout.place_grid(
            symbols[sets.make_lockers], symbols.rng.uniform(900, 1500), symbols.rng.uniform(1200, 2200), 1400
        )
    layout.place_freestanding(symbols["plain_bench"])


def furnish_gym(layout: RoomLayout, symbols: SymbolCache) -> None:
    for wall, item in zip(layout.sample_wall_order(), ("treadmill", "exercise_bike", "weight_bench"), strict=False):
        layout.place_row(symbols[item], wall, symbols.rng.randint(2, 7), symbols.rng.uniform(300, 900))
    _place_some(layout, symbols, 0.5, sets.make_lockers, "plain_bench", "screen")


def furnish_living_room(layout: RoomLayout, symbols: SymbolCache) -> None:
    if layout.area_m2 > 24 and symbols.rng.sample_bool(0.4):
        layout.place_freestanding(symbols[sets.make_lounge])
        _place_some(layout, symbols, 0.8, "tv_cabinet")
    else:
        sofa_wall = _place_first_fit(layout, symbols, sets.make_lounge, "sofa", corner_probability=0.1)
        _place_opposite(layout, symbols, sofa_wall, "tv_cabinet")
    if layout.area_m2 > 18:
        layout.place_freestanding(symbols[sets.make_dining_set])
    _place_some(layout, symbols, 0.25, "cabinet", "armchair", "air_conditioner", sets.make_chair_pair)
    _place_some(
        layout, symbols, 0.06, "piano", "games_table", "generic", "treadmill", "screen", "curtain", "upright_piano"
    )
    _place_some(layout, symbols, 0.15, "lamp")
    _place_in_corner(layout, symbols, 0.12, "corner_shelf")


def furnish_dining_room(layout: RoomLayout, symbols: SymbolCache) -> None:
    layout.place_freestanding(symbols[sets.make_dining_set])
    _place_some(layout, symbols, 0.35, "cabinet", "shelf")


def furnish_bedroom(layout: RoomLayout, symbols: SymbolCache) -> None:
    _place_built_in(layout, symbols, 0.15)
    _place_some(layout, symbols, 0.8 * symbols.get_style("curtains", 0.12), "curtain")
    beds: list[GroupSource] = [sets.make_bed_set, "double_bed", sets.make_single_bed_set, "single_bed"]
    wall = _place_first_fit(layout, symbols, *beds[symbols.rng.choose(0, 0, 0, 1, 2, 3) :], corner_probability=0.1)
    if symbols.rng.sample_bool(0.8):
        _place_first_fit(layout, symbols, "wardrobe", "cabinet", corner_probability=0.9)
    if symbols.rng.sample_bool(0.3):
        _place_opposite(layout, symbols, wall, symbols.rng.choose("tv_cabinet", "screen"))
    _place_some(
        layout, symbols, 0.2, sets.make_workstation, "armchair", "cabinet", "air_conditioner", sets.make_chair_pair
    )
    _place_in_corner(layout, symbols, 0.06, "corner_shelf", "desk_link")


def furnish_dormitory(layout: RoomLayout, symbols: SymbolCache) -> None:
    bed = symbols[sets.make_single_bed_set if symbols.get_style("bedside", 0.7) else "single_bed"]
    wall = layout.sample_wall_order()[0]
    if layout.room.use == "ward" and symbols.get_style("hospital beds", 0.6):
        bed = symbols["hospital_bed" if symbols.rng.sample_bool(0.8) else "couch"]
    elif layout.room.use != "hotel_room" and symbols.get_style("bunks", 0.4):
        bed = (
            Group()
            .add(symbols["bunk"], angle=RIGHT_ANGLE * symbols.get_style("bunks end to end", 0.5))
            .centre_on_origin()
        )
        layout.place_grid(
            bed, symbols.rng.choose(0, 0, symbols.rng.uniform(400, 900)), symbols.rng.uniform(600, 1200), 0
        )
    for side in (wall, wall + 2)[: 1 + (layout.get_wall_length(wall + 1) > 5200)]:
        layout.place_row(bed, side, 6, symbols.rng.uniform(300, 1000))
    _place_some(layout, symbols, 0.4, sets.make_storage_row, "chair", "basin", sets.make_workstation)


def furnish_hotel_room(layout: RoomLayout, symbols: SymbolCache) -> None:
    (furnish_dormitory if symbols.rng.sample_bool(0.3) else furnish_bedroom)(layout, symbols)


def furnish_utility_room(layout: RoomLayout, symbols: SymbolCache) -> None:
    rng = symbols.rng
    layout.place_row(symbols["washing_machine"], layout.sample_wall_order()[0], rng.randint(0, 2), rng.uniform(0, 80))
    _place_some(layout, symbols, 0.4, "service_sink", "boiler", "cabinet")
    _place_some(layout, symbols, 0.15, "kitchen_sink", "refrigerator")


def _place_closet_shelves(layout: RoomLayout, symbols: SymbolCache) -> None:
    """Place the shelf and rod of a walk-in closet along two or three walls: a hard negative for beds."""
    rng, builder, room = symbols.rng, symbols.create_builder(), layout.room
    shelf, is_u_shaped = rng.uniform(280, 560), rng.sample_bool(0.6)
    for offset in (shelf, shelf + rng.sample_sign() * rng.uniform(30, 120))[: rng.randint(1, 2)]:
        right = room.width - offset
        far_side = [(right, offset), (right, room.depth)] if is_u_shaped else [(room.width, offset)]
        builder.add_path((offset, room.depth), (offset, offset), *far_side)
    layout.canvas.add_symbol("wardrobe", builder.build(), room.matrix)


def furnish_store(layout: RoomLayout, symbols: SymbolCache) -> None:
    if layout.area_m2 < 10 and min(layout.room.width, layout.room.depth) > 1400 and symbols.rng.sample_bool(0.3):
        _place_closet_shelves(layout, symbols)
        return
    if symbols.rng.sample_bool(0.15):
        furnish_changing_room(layout, symbols)
    _place_built_in(layout, symbols, 0.3)
    _place_some(layout, symbols, 0.3, sets.make_storage_row, "wardrobe", "rack", "shelf")


def furnish_balcony(layout: RoomLayout, symbols: SymbolCache) -> None:
    _place_some(
        layout, symbols, 0.2, sets.make_chair_pair, "washing_machine", "air_conditioner", sets.make_round_set, "lounger"
    )


def furnish_corridor(layout: RoomLayout, symbols: SymbolCache) -> None:
    if min(layout.room.width, layout.room.depth) > 1900:
        _place_some(
            layout,
            symbols,
            0.1,
            sets.make_storage_row,
            sets.make_seat_row,
            "cabinet",
            "copier",
            sets.make_lockers,
            sets.make_plain_seats,
        )


def furnish_lobby(layout: RoomLayout, symbols: SymbolCache) -> None:
    for source in (symbols.rng.choose("reception_desk", "curved_counter"), sets.make_lounge, sets.make_lounge):
        if symbols.rng.sample_bool(0.5):
            layout.place_freestanding(symbols[source])
    _place_some(layout, symbols, 0.35, "row_chairs", sets.make_seat_row, sets.make_chair_pair, "sofa", "generic")
    _place_some(layout, symbols, 0.15, "drinking_fountain")


def furnish_office(layout: RoomLayout, symbols: SymbolCache) -> None:
    if layout.area_m2 > 30:
        furnish_open_office(layout, symbols)
        return
    _place_in_corner(layout, symbols, 0.08, "corner_shelf", "desk_link")
    desk = symbols.rng.choose(sets.make_manager_desk, sets.make_manager_desk, offices.make_linked_desks)
    if not (symbols.rng.sample_bool(0.65) and layout.place_freestanding(symbols[desk])):
        for _ in range(1 + int(layout.area_m2 / 9)):
            layout.place_against_wall(symbols[sets.make_workstation], corner_probability=0.6)
    _place_some(layout, symbols, 0.3, "cabinet", sets.make_storage_row, "sofa", sets.make_chair_pair)


def _make_grid_furnisher(*sources: GroupSource, gap_x: tuple[float, float], gap_y: tuple[float, float]) -> "Furnisher":
    """Return a furnisher that places storage at the walls and a grid of one of `sources`."""

    def furnish_grid(layout: RoomLayout, symbols: SymbolCache) -> None:
        rng = symbols.rng
        if rng.sample_bool(0.07):
            rng.choose(furnish_gym, furnish_changing_room)(layout, symbols)
            return
        if layout.area_m2 > 25 and rng.sample_bool(0.2):
            furnish_auditorium(layout, symbols)
            return
        _place_some(layout, symbols, 0.25, sets.make_storage_row, "cabinet", sets.make_workstation, "copier", "screen")
        for _ in range(min(3, int(layout.area_m2 / 120))):
            layout.place_freestanding(
                symbols[rng.choose(sets.make_lounge, sets.make_round_set, sets.make_meeting_set, sets.make_pinwheel)]
            )
        angle = RIGHT_ANGLE / 2 if min(gap_x) > 400 and rng.sample_bool(0.1) else 0
        for source in rng.sample(sources, len(sources)):
            if layout.place_grid(
                symbols[source], rng.uniform(*gap_x), rng.uniform(*gap_y), rng.uniform(100, 900), angle
            ):
                return

    return furnish_grid


def furnish_meeting_room(layout: RoomLayout, symbols: SymbolCache) -> None:
    if symbols.rng.sample_bool(0.2):
        seats = symbols[symbols.rng.choose(sets.make_plain_seats, offices.make_conference_end_desks)]
        layout.place_grid(seats, symbols.rng.uniform(700, 1200), symbols.rng.uniform(300, 600))
    tables = (
        sets.make_u_shaped_desks,
        sets.make_curved_rows,
        sets.make_meeting_set,
        sets.make_dining_set,
        sets.make_round_set,
    )
    any(layout.place_freestanding(symbols[source]) for source in tables[symbols.rng.choose(0, 1, 2, 2, 2) :])
    _place_some(layout, symbols, 0.25, "cabinet", "screen", sets.make_seat_row)


def furnish_restaurant(layout: RoomLayout, symbols: SymbolCache) -> None:
    _place_some(layout, symbols, 0.4, sets.make_bar)
    if symbols.rng.sample_bool(0.3):
        layout.place_row(symbols[sets.make_booth], layout.sample_wall_order()[0], 8)
    place_tables = _make_grid_furnisher(sets.make_dining_set, sets.make_round_set, gap_x=(450, 1200), gap_y=(400, 1200))
    place_tables(layout, symbols)


def furnish_workshop(layout: RoomLayout, symbols: SymbolCache) -> None:
    for _ in range(min(25, 1 + int(layout.area_m2 / 25))):
        layout.place_freestanding(symbols.create_symbol(symbols.rng.choose("machine", "machine", "table", "generic")))
    _place_some(layout, symbols, 0.5, "rack", sets.make_storage_row, "desk", "service_sink")


Furnisher = Callable[[RoomLayout, SymbolCache], None]
furnish_open_office = _make_grid_furnisher(
    sets.make_desk_bank,
    sets.make_desk_bank,
    sets.make_pinwheel,
    sets.make_workstation,
    sets.make_cubicle,
    offices.make_cubicles,
    offices.make_cubicles,
    offices.make_cubicles,
    offices.make_linked_desks,
    offices.make_conference_end_desks,
    gap_x=(450, 1600),
    gap_y=(300, 1400),
)
FIXTURE_FURNISHERS: dict[str, Furnisher] = {
    "bathroom": washrooms.furnish_bathroom,
    "toilet_block": washrooms.furnish_toilet_block,
    "kitchen": furnish_kitchen,
    "utility": furnish_utility_room,
}
FURNISHERS: dict[str, Furnisher] = FIXTURE_FURNISHERS | {
    "living": furnish_living_room,
    "dining": furnish_dining_room,
    "bedroom": furnish_bedroom,
    "hotel_room": furnish_hotel_room,
    "ward": furnish_dormitory,
    "dormitory": furnish_dormitory,
    "store": furnish_store,
    "garage": furnish_store,
    "balcony": furnish_balcony,
    "corridor": furnish_corridor,
    "lobby": furnish_lobby,
    "office": furnish_office,
    "open_office": furnish_open_office,
    "meeting": furnish_meeting_room,
    "restaurant": furnish_restaurant,
    "workshop": furnish_workshop,
    "classroom": _make_grid_furnisher(
        sets.make_school_desk_set,
        sets.make_school_desk_set,
        sets.make_school_desk_set,
        sets.make_plain_seats,
        gap_x=(0, 700),
        gap_y=(50, 500),
    ),
    "lecture_hall": _make_grid_furnisher(
        sets.make_seat_row,
        sets.make_seat_row,
        sets.make_plain_seats,
        sets.make_plain_seats,
        sets.make_plain_seats,
        sets.make_curved_rows,
        sets.make_school_desk_set,
        gap_x=(0, 1200),
        gap_y=(250, 600),
    ),
    "library": _make_grid_furnisher(
        sets.make_shelf_stack,
        sets.make_shelf_stack,
        sets.make_plain_block,
        sets.make_dining_set,
        gap_x=(800, 1500),
        gap_y=(750, 1400),
    ),
    "laboratory": _make_grid_furnisher(
        sets.make_laboratory_bench, sets.make_plain_block, sets.make_desk_bank, gap_x=(700, 1400), gap_y=(400, 1200)
    ),
    "shop": _make_grid_furnisher(
        sets.make_shelf_stack,
        sets.make_plain_block,
        "wardrobe",
        "table",
        "clothes_rail",
        "checkout",
        gap_x=(900, 1800),
        gap_y=(900, 1800),
    ),
    "warehouse": _make_grid_furnisher(
        sets.make_rack_stack, sets.make_rack_stack, sets.make_plain_block, gap_x=(0, 3000), gap_y=(1500, 3500)
    ),
}
