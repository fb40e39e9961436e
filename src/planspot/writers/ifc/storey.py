"""The elements of one IFC storey: slab, walls, openings, spaces and symbols."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import shapely

from planspot.analysis import Floor, Heights, Opening, Room, Storey, Symbol, Takeoff, Wall, find_joined_end
from planspot.core import transform_points
from planspot.writers.ifc.document import Entity, IfcDocument, make_label

WALL_COLOUR, GLASS_COLOUR, SLAB_COLOUR = "#e3ded3", "#9ccbe8", "#b9b9b4"
PANEL_THICKNESS_MM = 50
OPENING_OVERCUT_MM = 40  # beyond each wall face, so that no skin remains
MIN_LINTEL_MM = 10  # An opening as tall as the assumed wall would otherwise leave a short wall no solid.
CONNECTION_TYPES = {0: "ATSTART", -1: "ATEND", None: "ATPATH"}
PLACEHOLDER = "IfcBuildingElementProxy", None, 20
# By kind or class: the IFC class, its predefined type, and the height in mm, which is that of the walls if None.
ELEMENT_TYPES: dict[str, tuple[str, str | None, float | None]] = {
    "column": ("IfcColumn", "COLUMN", None),
    "pile": ("IfcPile", None, 20),
    "stair": ("IfcStair", None, 180),
    "lift": ("IfcTransportElement", "ELEVATOR", 2200),
    "escalator": ("IfcTransportElement", "ESCALATOR", 900),
    "hydrant": ("IfcFireSuppressionTerminal", "FIREHYDRANT", 900),
    "fixture": ("IfcSanitaryTerminal", None, 500),
    "toilet": ("IfcSanitaryTerminal", "TOILETPAN", 420),
    "squat_toilet": ("IfcSanitaryTerminal", "TOILETPAN", 50),
    "urinal": ("IfcSanitaryTerminal", "URINAL", 900),
    "sink": ("IfcSanitaryTerminal", "SINK", 860),
    "bathtub": ("IfcSanitaryTerminal", "BATH", 550),
    "shower": ("IfcSanitaryTerminal", "SHOWER", 80),
    "appliance": ("IfcElectricAppliance", None, 850),
    "stove": ("IfcElectricAppliance", "ELECTRICCOOKER", 900),
    "refrigerator": ("IfcElectricAppliance", "REFRIGERATOR", 1800),
    "washing_machine": ("IfcElectricAppliance", "WASHINGMACHINE", 850),
    "furniture": ("IfcFurniture", None, 750),
    "bed": ("IfcFurniture", "BED", 500),
    "chair": ("IfcFurniture", "CHAIR", 450),
    "sofa": ("IfcFurniture", "SOFA", 450),
    "table": ("IfcFurniture", "TABLE", 750),
}

Record = TypeVar("Record", Floor, Wall, Opening, Room, Symbol)


class StoreyWriter:
    """Adds one storey to `document`. Quantities are those of the take-off, and do not derive from the solids."""

    def __init__(
        self, document: IfcDocument, building: Entity, takeoff: Takeoff, storey: Storey, heights: Heights
    ) -> None:
        self._document = document
        self._takeoff = takeoff
        self._storey = storey
        self._heights = heights
        self._elements: list[Entity] = []
        elevation = float(storey.floor_index * heights.storey)
        self.entity = document.add_product(
            "IfcBuildingStorey", storey.name, building, elevation, Name=make_label(storey.name), Elevation=elevation
        )
        assumed = {"Elevation": True, "GrossHeight": True, "Order": storey.is_order_assumed}
        assumed["Scale"] = takeoff.spotting.drawing.scale.is_guessed
        document.mark_assumed(self.entity, filter(assumed.__getitem__, assumed))

    def add_elements(self, footprints: Sequence[shapely.Geometry]) -> None:
        """Add everything in the storey's view. `footprints` are those of the drawing's walls, by id."""
        document, building = self._document, self._takeoff.building
        for floor in self._select_records(building.floors):
            self._add_slab(floor)
        symbols = {symbol.id: symbol for symbol in self._select_records(self._takeoff.symbols) if symbol.counted}
        walls = {wall.id: self._add_wall(wall, footprints[wall.id]) for wall in self._select_records(building.walls)}
        self._connect_walls(walls)
        for opening in self._select_records(building.openings):
            if opening.wall is not None:
                symbol = None if opening.symbol is None else symbols.pop(opening.symbol, None)
                self._add_opening(opening, building.walls[opening.wall], walls[opening.wall], symbol)
        for symbol in symbols.values():
            self._add_symbol(symbol)
        document.aggregate_parts(self.entity, [self._add_space(room) for room in self._select_records(building.rooms)])
        if self._elements:
            document.add_entity(
                "IfcRelContainedInSpatialStructure",
                self.entity.GlobalId,
                RelatedElements=self._elements,
                RelatingStructure=self.entity,
            )

    def _select_records(self, records: Sequence[Record]) -> list[Record]:
        return [record for record in records if record.view == self._storey.view]

    def _add_solid(
        self,
        ifc_class: str,
        footprint: shapely.Geometry,
        z_range: tuple[float, float],
        colour: str | None,
        axis: shapely.LineString | None = None,
        **attributes: Any,
    ) -> Entity:
        """Add a product that is `footprint`, in drawing coordinates, extruded over `z_range` above the floor."""
        key = np.round(footprint.bounds, -1).tolist()
        footprint, axis = shapely.transform([footprint, axis], lambda xy: transform_points(xy, self._storey.matrix))
        shape = self._document.make_shape(footprint, z_range[1] - z_range[0], colour, axis)
        product = self._document.add_product(
            ifc_class, key, self.entity, z_range[0], Representation=shape, **attributes
        )
        if ifc_class not in ("IfcSpace", "IfcOpeningElement"):
            self._elements.append(product)
        return product

    def _add_slab(self, floor: Floor) -> None:
        document, thickness = self._document, self._heights.slab
        quantities = {"GrossFloorArea": floor.gross_area_m2, "NetFloorArea": floor.net_area_m2}
        document.add_quantities(
            self.entity, "Qto_BuildingStoreyBaseQuantities", quantities | {"GrossHeight": self._heights.storey}
        )
        if floor.outline.is_empty:
            return
        slab = self._add_solid(
            "IfcSlab", floor.outline, (-thickness, 0), SLAB_COLOUR, Name="Slab", PredefinedType="FLOOR"
        )
        quantities = {"GrossArea": floor.gross_area_m2, "Perimeter": floor.outline.length, "Width": thickness}
        document.add_quantities(slab, "Qto_SlabBaseQuantities", quantities)
        document.mark_assumed(slab, ["Width"])

    def _add_wall(self, wall: Wall, footprint: shapely.Geometry) -> Entity:
        document, height = self._document, self._heights.wall
        name, colour = ("CurtainWall", GLASS_COLOUR) if wall.is_curtain_wall else ("Wall", WALL_COLOUR)
        entity = self._add_solid(
            f"Ifc{name}", footprint, (0, height), colour, wall.centreline, Name=f"{name} {wall.id}", Tag=str(wall.id)
        )
        quantities = {
            "Length": wall.length_mm,
            "Width": wall.thickness_mm or None,
            "Height": height,
            "GrossSideArea": wall.length_mm * height / 1e6,
        }
        if wall.is_curtain_wall:
            document.add_quantities(entity, "Qto_CurtainWallQuantities", quantities)
        else:
            volume = {"GrossVolume": footprint.area * height / 1e9}
            document.add_quantities(entity, "Qto_WallBaseQuantities", quantities | volume)
        document.add_properties(entity, f"Pset_{name}Common", {"IsExternal": bool(wall.is_exterior)})
        document.mark_assumed(entity, ["Height"] if wall.thickness_mm else ["Height", "Width"])
        return entity

    def _connect_walls(self, entities: dict[int, Entity]) -> None:
        walls = self._takeoff.walls
        for wall_id, other_id in ((i, j) for i in entities for j in walls[i].joins if i < j and j in entities):
            self._document.add_entity(
                "IfcRelConnectsPathElements",
                (entities[wall_id].GlobalId, entities[other_id].GlobalId),
                RelatingElement=entities[wall_id],
                RelatedElement=entities[other_id],
                RelatingPriorities=[],
                RelatedPriorities=[],
                RelatingConnectionType=CONNECTION_TYPES[find_joined_end(walls[wall_id], walls[other_id])],
                RelatedConnectionType=CONNECTION_TYPES[find_joined_end(walls[other_id], walls[wall_id])],
            )

    def _get_z_range(self, kind: str, symbol: Symbol | None) -> tuple[float, float]:
        """Return the bottom and top of a door, window or passage. A tall window's sill is lowered to fit the wall."""
        heights = self._heights
        height = (symbol and symbol.height_mm) or min(
            heights.window if kind == "window" else heights.door, heights.wall
        )
        bottom = max(min(heights.sill, heights.wall - height), 0) if kind == "window" else 0
        return bottom, bottom + height

    def _add_opening(self, opening: Opening, wall: Wall, wall_entity: Entity, symbol: Symbol | None) -> None:
        document, z_range = self._document, self._get_z_range(opening.kind, symbol)
        # The line is a chord of a curved wall, so the void extends to the wall's farthest point from it.
        offset = wall.centreline.distance(opening.line.centroid)
        half_depth = max(wall.thickness_mm, PANEL_THICKNESS_MM) / 2 + offset + OPENING_OVERCUT_MM
        void = self._add_solid(
            "IfcOpeningElement",
            opening.line.buffer(half_depth, cap_style="flat"),
            (z_range[0], min(z_range[1], max(self._heights.wall - MIN_LINTEL_MM, z_range[0] + 1))),
            None,
            Name=opening.kind.capitalize(),
            PredefinedType="OPENING",
        )
        quantities = {"Width": opening.width_mm, "Height": z_range[1] - z_range[0]}
        document.add_quantities(void, "Qto_OpeningElementBaseQuantities", quantities)
        document.mark_assumed(void, [] if symbol and symbol.height_mm else ["Height"])
        document.add_entity(
            "IfcRelVoidsElement", void.GlobalId, RelatingBuildingElement=wall_entity, RelatedOpeningElement=void
        )
        if symbol:
            filling = self._add_filling(symbol, opening.line)
            document.add_properties(
                filling, f"Pset_{symbol.name.capitalize()}Common", {"IsExternal": bool(wall.is_exterior)}
            )
            document.add_entity(
                "IfcRelFillsElement", void.GlobalId, RelatingOpeningElement=void, RelatedBuildingElement=filling
            )

    def _add_filling(self, symbol: Symbol, line: shapely.LineString) -> Entity:
        """Add a door or window as a panel along `line`."""
        name, (bottom, top) = symbol.name.capitalize(), self._get_z_range(symbol.name, symbol)
        width = float(symbol.width_mm or line.length)
        footprint = line.buffer(PANEL_THICKNESS_MM / 2, cap_style="flat")
        entity = self._add_symbol_solid(
            f"Ifc{name}", symbol, footprint, (bottom, top), OverallWidth=width, OverallHeight=float(top - bottom)
        )
        quantities = {"Width": width, "Height": top - bottom, "Area": width * (top - bottom) / 1e6}
        self._document.add_quantities(entity, f"Qto_{name}BaseQuantities", quantities)
        assumed = {"Height": not symbol.height_mm, "SillHeight": symbol.name == "window"}
        self._document.mark_assumed(entity, filter(assumed.__getitem__, assumed))
        return entity

    def _add_symbol(self, symbol: Symbol) -> None:
        """Add a symbol that fills no opening."""
        if symbol.name in ("door", "window"):
            angle = np.radians(symbol.angle_degrees)
            half_step = max(symbol.width_mm or 0, PANEL_THICKNESS_MM) / 2 * np.array([np.cos(angle), np.sin(angle)])
            centre = np.reshape(symbol.bbox_mm, (2, 2)).mean(0)
            self._add_filling(symbol, shapely.LineString([centre - half_step, centre + half_step]))
            return
        ifc_class, subtype, height = ELEMENT_TYPES.get(symbol.kind or "") or ELEMENT_TYPES.get(symbol.name, PLACEHOLDER)
        height = height or self._heights.wall
        points = self._takeoff.spotting.drawing.strokes[symbol.rows].flattened().points
        hull = shapely.convex_hull(shapely.multipoints(points))
        if hull.area <= hull.length:  # A line or a point has no area to extrude.
            hull = hull.buffer(PANEL_THICKNESS_MM / 2, cap_style="square")
        entity = self._add_symbol_solid(ifc_class, symbol, hull, (0, height), PredefinedType=subtype)
        if ifc_class == "IfcColumn":
            quantities = {"Length": height, "CrossSectionArea": hull.area / 1e6}
            self._document.add_quantities(entity, "Qto_ColumnBaseQuantities", quantities)
        self._document.mark_assumed(entity, ["Height"])

    def _add_symbol_solid(
        self,
        ifc_class: str,
        symbol: Symbol,
        footprint: shapely.Geometry,
        z_range: tuple[float, float],
        **attributes: Any,
    ) -> Entity:
        taxonomy = self._takeoff.spotting.taxonomy
        colour = GLASS_COLOUR if symbol.name == "window" else taxonomy.classes[taxonomy.index(symbol.name)].colour
        names = {"Name": symbol.type, "ObjectType": symbol.kind or symbol.name, "Tag": symbol.tag}
        labels = {key: make_label(value) for key, value in names.items()}
        entity = self._add_solid(ifc_class, footprint, z_range, colour, **labels, **attributes)
        source: dict[str, Any] = {
            "SymbolId": int(symbol.id),
            "Class": symbol.name,
            "Score": round(float(symbol.score), 4),
        }
        self._document.add_properties(entity, "Planspot_Symbol", source)
        return entity

    def _add_space(self, room: Room) -> Entity:
        height = self._heights.wall
        names = {"Name": make_label(room.number or room.name or f"Room {room.id}"), "LongName": make_label(room.name)}
        space = self._add_solid("IfcSpace", room.polygon, (0, height), None, None, PredefinedType="SPACE", **names)
        quantities = {
            "NetFloorArea": room.area_m2,
            "GrossPerimeter": 1000 * room.perimeter_m,
            "NetPerimeter": 1000 * room.net_perimeter_m,
            "Height": height,
        }
        self._document.add_quantities(space, "Qto_SpaceBaseQuantities", quantities)
        self._document.mark_assumed(space, ["Height"])
        return space
