"""`IfcDocument`: the IFC4 entities that every element needs. Lengths are in millimetres."""

import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import ifcopenshell
import ifcopenshell.guid
import shapely
from shapely.geometry.polygon import orient

Entity = ifcopenshell.entity_instance
MAX_LABEL_LENGTH = 255
VALUE_TYPES = {bool: "IfcBoolean", int: "IfcInteger", float: "IfcReal", str: "IfcText"}
QUANTITY_TYPES = {"Area": "IfcQuantityArea", "Volume": "IfcQuantityVolume"}  # by the end of the quantity's name


def make_label(text: str | None) -> str | None:
    """Return `text` as a valid IfcLabel. A file name can contain lone surrogates."""
    return text and " ".join(text.replace("\0", " ").encode(errors="replace").decode().split())[:MAX_LABEL_LENGTH]


class IfcDocument:
    """An IFC4 file with a project, units and geometric contexts.

    Each GlobalId is a hash of the project's name and a key, so that an unchanged element keeps its id between runs.
    """

    def __init__(self, name: str) -> None:
        self.file = ifcopenshell.file(schema="IFC4")
        self.file.header.file_name.originating_system = "planspot"
        self.file.header.file_name.time_stamp = "1970-01-01T00:00:00"  # Equal input gives equal bytes.
        self.file.header.file_description.description = ("ViewDefinition [DesignTransferView]",)
        self._namespace = uuid.uuid5(uuid.NAMESPACE_URL, f"planspot:{make_label(name)}")
        self._key_counts: Counter[str] = Counter()
        self._styles: dict[str, Entity] = {}
        create = self.file.create_entity
        self._up = create("IfcDirection", (0.0, 0.0, 1.0))
        self._origin = self._make_axes(0)
        model = create("IfcGeometricRepresentationContext", None, "Model", 3, 1e-3, self._origin)
        self._contexts = {
            identifier: create(
                "IfcGeometricRepresentationSubContext",
                ContextIdentifier=identifier,
                ContextType="Model",
                ParentContext=model,
                TargetView=target_view,
            )
            for identifier, target_view in (("Body", "MODEL_VIEW"), ("Axis", "GRAPH_VIEW"))
        }
        units = [
            create("IfcSIUnit", UnitType="LENGTHUNIT", Prefix="MILLI", Name="METRE"),
            create("IfcSIUnit", UnitType="AREAUNIT", Name="SQUARE_METRE"),
            create("IfcSIUnit", UnitType="VOLUMEUNIT", Name="CUBIC_METRE"),
            create("IfcSIUnit", UnitType="PLANEANGLEUNIT", Name="RADIAN"),
        ]
        self.project = self.add_entity(
            "IfcProject",
            "",
            Name=make_label(name),
            RepresentationContexts=[model],
            UnitsInContext=create("IfcUnitAssignment", units),
        )

    def add_entity(self, ifc_class: str, key: object, **attributes: Any) -> Entity:
        """Add a subtype of IfcRoot whose GlobalId derives from `key`."""
        name = ascii((ifc_class, key))
        self._key_counts[name] += 1
        global_id = ifcopenshell.guid.compress(uuid.uuid5(self._namespace, f"{name}{self._key_counts[name]}").hex)
        return self.file.create_entity(ifc_class, GlobalId=global_id, **attributes)

    def add_product(
        self, ifc_class: str, key: object, parent: Entity | None, elevation: float = 0, **attributes: Any
    ) -> Entity:
        """Add a product whose origin is `elevation` above that of `parent`."""
        axes = self._make_axes(elevation) if elevation else self._origin
        placement = self.file.create_entity("IfcLocalPlacement", parent.ObjectPlacement if parent else None, axes)
        return self.add_entity(ifc_class, (parent and parent.GlobalId, key), ObjectPlacement=placement, **attributes)

    def aggregate_parts(self, whole: Entity, parts: list[Entity]) -> None:
        if parts:
            self.add_entity("IfcRelAggregates", whole.GlobalId, RelatingObject=whole, RelatedObjects=parts)

    def make_shape(
        self, footprint: shapely.Geometry, height: float, colour: str | None, axis: shapely.LineString | None = None
    ) -> Entity:
        """Return the polygons of `footprint` extruded upwards by `height`, in a `colour` such as "#1a2b3c"."""
        create = self.file.create_entity
        solids = []
        for polygon in map(orient, shapely.get_parts(shapely.simplify(footprint, 0.1))):
            outer, *holes = map(self._make_polyline, (polygon.exterior, *polygon.interiors))
            profile = (
                create("IfcArbitraryProfileDefWithVoids", "AREA", None, outer, holes)
                if holes
                else create("IfcArbitraryClosedProfileDef", "AREA", None, outer)
            )
            solids.append(create("IfcExtrudedAreaSolid", profile, self._origin, self._up, float(height)))
            if colour:
                create("IfcStyledItem", solids[-1], [self._get_style(colour)])
        shapes = [create("IfcShapeRepresentation", self._contexts["Body"], "Body", "SweptSolid", solids)]
        if axis is not None:
            curves = [self._make_polyline(axis)]
            shapes.append(create("IfcShapeRepresentation", self._contexts["Axis"], "Axis", "Curve2D", curves))
        return create("IfcProductDefinitionShape", Representations=shapes)

    def add_properties(self, element: Entity, name: str, values: Mapping[str, bool | float | str | None]) -> None:
        """Attach the property set `name`, without the values that are None."""
        create = self.file.create_entity
        properties = [
            create("IfcPropertySingleValue", key, None, create(VALUE_TYPES[type(value)], value))
            for key, value in values.items()
            if value is not None
        ]
        if properties:
            definition = self.add_entity(
                "IfcPropertySet", (element.GlobalId, name), Name=name, HasProperties=properties
            )
            self._attach_definition(element, definition)

    def add_quantities(self, element: Entity, name: str, values: Mapping[str, float | None]) -> None:
        """Attach the quantity set `name`. Names ending in "Area" are in m², in "Volume" in m³, and others in mm."""
        quantities = [
            self.file.create_entity(_get_quantity_type(key), key, None, None, float(value))
            for key, value in values.items()
            if value is not None
        ]
        definition = self.add_entity("IfcElementQuantity", element.GlobalId, Name=name, Quantities=quantities)
        self._attach_definition(element, definition)

    def mark_assumed(self, element: Entity, names: Iterable[str]) -> None:
        """Record which values of `element` are defaults and not read from the drawing."""
        self.add_properties(element, "Planspot_Assumed", dict.fromkeys(names, True))

    def _attach_definition(self, element: Entity, definition: Entity) -> None:
        self.add_entity(
            "IfcRelDefinesByProperties",
            definition.GlobalId,
            RelatedObjects=[element],
            RelatingPropertyDefinition=definition,
        )

    def _make_axes(self, elevation: float) -> Entity:
        location = self.file.create_entity("IfcCartesianPoint", (0.0, 0.0, float(elevation)))
        return self.file.create_entity("IfcAxis2Placement3D", location)

    def _make_polyline(self, line: shapely.LineString) -> Entity:
        points = shapely.get_coordinates(line).round(2).tolist()
        return self.file.create_entity(
            "IfcIndexedPolyCurve", self.file.create_entity("IfcCartesianPointList2D", points)
        )

    def _get_style(self, colour: str) -> Entity:
        if colour not in self._styles:
            create = self.file.create_entity
            rgb = create("IfcColourRgb", None, *(channel / 255 for channel in bytes.fromhex(colour[1:])))
            self._styles[colour] = create("IfcSurfaceStyle", colour, "BOTH", [create("IfcSurfaceStyleShading", rgb)])
        return self._styles[colour]


def _get_quantity_type(name: str) -> str:
    return next((value for suffix, value in QUANTITY_TYPES.items() if name.endswith(suffix)), "IfcQuantityLength")
