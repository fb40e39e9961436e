"""The spatial structure of an IFC file: site, building and storeys."""

from collections.abc import Sequence

from planspot.analysis import Heights, Takeoff, compute_footprints, stack_storeys
from planspot.writers.ifc.document import IfcDocument, make_label
from planspot.writers.ifc.storey import StoreyWriter


def render_takeoff(takeoff: Takeoff) -> str:
    """Return the IFC4 model of one drawing."""
    return render_building([takeoff], takeoff.spotting.drawing.name, takeoff.heights)


def render_building(takeoffs: Sequence[Takeoff], name: str, heights: Heights) -> str:
    """Return the IFC4 model of the building that the counted views of `takeoffs` show."""
    document = IfcDocument(name)
    site = document.add_product("IfcSite", "", None, Name="Site")
    building = document.add_product("IfcBuilding", "", site, Name=make_label(name))
    footprints = [compute_footprints(takeoff.walls) for takeoff in takeoffs]
    storeys = []
    for storey in stack_storeys([takeoff.spotting for takeoff in takeoffs]):
        writer = StoreyWriter(document, building, takeoffs[storey.drawing_index], storey, heights)
        writer.add_elements(footprints[storey.drawing_index])
        storeys.append(writer.entity)
    document.aggregate_parts(document.project, [site])
    document.aggregate_parts(site, [building])
    document.aggregate_parts(building, storeys)
    return document.file.to_string()
