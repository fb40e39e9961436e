"""Run ezdwg's native decoders in a subprocess, which isolates crashes and hangs.

Runs as a script that imports neither planspot nor NumPy: `worker.py FILE > tables.marshal`.
"""

import gc
import marshal
import sys
from typing import Any

# The decoder for each type of entity whose geometry ezdwg decodes completely.
DECODERS = {
    "LINE": "decode_line_entities",
    "ARC": "decode_arc_entities",
    "CIRCLE": "decode_circle_entities",
    "ELLIPSE": "decode_ellipse_entities",
    "SPLINE": "decode_write_splines",
    "LWPOLYLINE": "decode_lwpolyline_entities",
    "POLYLINE_2D": "decode_polyline_2d_with_vertex_data",
    "POLYLINE_3D": "decode_polyline_3d_with_vertices",
    "POLYLINE_MESH": "decode_polyline_mesh_with_vertices",
    "POLYLINE_PFACE": "decode_polyline_pface_with_faces",
    "SOLID": "decode_solid_entities",
    "TRACE": "decode_trace_entities",
    "3DFACE": "decode_3dface_entities",
    "LEADER": "decode_leader_entities",
    "TEXT": "decode_text_entities",
    "MTEXT": "decode_mtext_entities",
    "ATTRIB": "decode_attrib_entities",
    "ATTDEF": "decode_attdef_entities",
}
TABLES = {
    "placements": "decode_entity_placements",
    "layers_and_linetypes": "decode_entity_linetypes",
    "layer_names": "decode_layer_names",
    "layer_colours": "decode_layer_colors",
    "layer_states": "decode_layer_states",
    "layer_linetypes": "decode_layer_linetypes",
    "linetypes": "decode_linetypes",
}
# Entities that are parts of another, or that draw nothing.
STRUCTURAL_KINDS = ("BLOCK", "ENDBLK", "SEQEND", "VERTEX_")


def decode_tables(path: str) -> dict[str, Any]:
    """Return ezdwg's rows by table and entity type, and the raw bytes of the objects that it decodes incompletely."""
    from ezdwg import raw

    headers = raw.list_object_headers_with_type(path)
    kinds = {handle: kind for handle, _, _, _, kind, family in headers if family == "E"}
    kinds = {handle: kind for handle, kind in kinds.items() if not kind.startswith(STRUCTURAL_KINDS)}
    present = {header[4] for header in headers}
    raw_kinds = {
        "BLOCK_HEADER",
        "APPID",
        "LAYER",
        "MLINESTYLE",
        "SORTENTSTABLE",
        *set(kinds.values()).difference(DECODERS, ["POINT"]),
    }
    if "SPATIAL_FILTER" in present:
        raw_kinds |= {"SPATIAL_FILTER", "DICTIONARY"}
    undecoded = {handle: kind for handle, _, _, _, kind, _ in headers if kind in raw_kinds}
    records = raw.read_object_records_by_handle(path, list(undecoded))
    try:
        units = raw.decode_header_variables(path)[0]
    except (ValueError, OSError, NotImplementedError):
        units = None
    try:
        viewports = {row[0]: row for row in raw.decode_viewport_details(path)} if "VIEWPORT" in present else {}
    except (ValueError, OSError, NotImplementedError):
        viewports = {}
    # Most entities are visible, flat and styled by layer, so only the exceptions are sent.
    lineweights = raw.decode_entity_lineweights(path)
    return {name: getattr(raw, function)(path) for name, function in TABLES.items()} | {
        "colours": {row[0]: row[1:3] for row in raw.decode_entity_styles(path) if row[1] != 256 or row[2] is not None},
        "lineweights": {handle: weight for handle, weight, _ in lineweights if weight not in (None, -1)},
        "invisible": {handle for handle, _, is_invisible in lineweights if is_invisible},
        "planes": {row[0]: row[2:] for row in raw.decode_write_geometry(path) if row[2] != (0, 0, 1) or row[3]},
        "units": units,
        "viewports": viewports,
        "kinds": kinds,
        "unreadable": len(raw.list_object_map_entries(path)) - sum(header[5] in ("E", "O") for header in headers),
        "rows": {kind: getattr(raw, function)(path) for kind, function in DECODERS.items() if kind in present},
        "records": {handle: (undecoded[handle], bytes(data)) for handle, _, _, _, data in records},
    }


if __name__ == "__main__":
    gc.disable()  # millions of tuples and no cycles
    try:
        tables = decode_tables(sys.argv[1])
    except BaseException as error:  # a Rust panic does not derive from Exception
        sys.exit(str(error) or type(error).__name__)
    sys.stdout.buffer.write(marshal.dumps(tables, 2))
