"""The marked-up PDF: annotations on the source's own pages, or on a vector sheet per view."""

from planspot.writers.pdf.markup import render_takeoff

__all__ = ["render_takeoff"]
