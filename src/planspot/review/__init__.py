"""The review tool: a local server and browser editor for correcting results."""

from planspot.review.server import create_app, serve_workspace
from planspot.review.workspace import Workspace

__all__ = ["Workspace", "create_app", "serve_workspace"]
