"""The browser canvas that the result page and the review tool share."""

from planspot.viewer.scene import STATIC, build_scene, pack_array

__all__ = ["STATIC", "build_scene", "pack_array"]
