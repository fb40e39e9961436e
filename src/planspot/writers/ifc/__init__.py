"""The IFC4 writer. It needs the `ifc` extra."""

from planspot.writers.ifc.building import render_building, render_takeoff

__all__ = ["render_building", "render_takeoff"]
