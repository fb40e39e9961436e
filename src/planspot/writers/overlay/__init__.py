"""The overlay page of a comparison."""

from planspot.writers.overlay.page import render_overlay_page

__all__ = ["render_overlay_page"]
