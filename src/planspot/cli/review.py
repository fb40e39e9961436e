"""`planspot review`."""

import webbrowser
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from planspot.cli import options
from planspot.cli.terminal import output


def review_drawings(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(help="A drawing, a directory or a dataset. Without one, drop files onto the page.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8765, or any that is free.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs --token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="PLANSPOT_TOKEN", help="A secret that clients must present.")
    ] = None,
    display_units: options.DisplayUnits = options.DisplayUnitsChoice.AUTO,
    units: options.Units = None,
    scale: options.Scale = None,
    pages: options.Pages = None,
    xref_folders: options.XrefFolders = None,
    dwg_reader: options.DwgReader = "auto",
    priors: options.Priors = options.PriorsChoice.AUTO,
    layers: options.Layers = None,
    model: options.Model = None,
) -> None:
    """Check and correct results in the browser. spot, takeoff, dataset build and train then use the corrections."""
    from planspot.review import Workspace, serve_workspace

    pipeline = options.make_pipeline(context)

    def on_server_ready(url: str) -> None:
        output.print(f"Review at {url}\nEdits are saved as you go. Press Ctrl+C to stop.")
        if browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()  # A terminal browser blocks.

    serve_workspace(Workspace(path, pipeline), host=host, port=port, token=token, on_ready=on_server_ready)


def register_commands(app: typer.Typer) -> None:
    app.command("review")(review_drawings)
