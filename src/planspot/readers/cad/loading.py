"""Read a DXF or DWG file and its xrefs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from planspot.core import Diagnostic, Drawing, LimitError, ReadError, ScaleHints
from planspot.readers import limits
from planspot.readers.cad.document import BY_BLOCK, HIDDEN, Block, Document, DocumentBuilder, Insert
from planspot.readers.cad.dwg import load_dwg
from planspot.readers.cad.dxf import load_dxf
from planspot.readers.cad.expansion import ZERO_LENGTH, expand_blocks
from planspot.readers.cad.masking import CLIPPED, MASKED
from planspot.readers.formats import DEFAULT_READ_OPTIONS, ReadOptions, detect_format

# Skip reasons that remove no plan geometry. They are counted without a diagnostic.
SILENT_SKIP_REASONS = {HIDDEN, ZERO_LENGTH, CLIPPED, MASKED, "POINT", "VIEWPORT", "LIGHT", "SUN"}
MAX_LISTED_REASONS = 8
CUSTOM_OBJECT_REMEDIES = {
    "AEC": "in AutoCAD Architecture, use EXPORTTOAUTOCAD or save with PROXYGRAPHICS set to 1",
    "TCH": "in TArch (天正), export the drawing as T3",
}


def read_cad(path: Path, options: ReadOptions = DEFAULT_READ_OPTIONS) -> tuple[Drawing, ScaleHints]:
    """Read a DXF or DWG file.

    Args:
        path: The file.
        options: Only `xref_folders` and `dwg_reader` are used.

    Returns:
        The drawing in the file's units, and the unit that its header declares.

    Raises:
        ReadError: The file is damaged, has no visible geometry or exceeds a limit.
    """
    document = Document(path)
    builder = DocumentBuilder(document, path)
    loader = _Loader([Path(entry).resolve() for entry in (path.parent, *options.xref_folders)], options.dwg_reader)
    with np.errstate(all="ignore"):  # non-finite coordinates are filtered after expansion
        loader.load_file(builder, (path.resolve(),))
        drawing = expand_blocks(document, builder.model_space)
    drawing = replace(drawing, attachments=tuple(loader.attached)).add_diagnostics(*_report_skipped(drawing.skipped))
    if not len(drawing):
        raise ReadError(" ".join([f"{path}: it holds no visible geometry.", *drawing.warnings]))
    return drawing, ScaleHints(builder.mm_per_unit)


def _report_skipped(skipped: dict[str, int]) -> Iterator[Diagnostic]:
    entries = [f"{total:,} {reason}" for reason, total in skipped.items() if reason not in SILENT_SKIP_REASONS]
    if entries:
        summary = ", ".join(entries[:MAX_LISTED_REASONS]) + (" and more" if entries[MAX_LISTED_REASONS:] else "")
        yield Diagnostic("skipped_entities", "Not read: {summary}.", summary=summary)
    for prefix, remedy in CUSTOM_OBJECT_REMEDIES.items():
        if any(reason.startswith(prefix) for reason in skipped):
            template = "{prefix} objects were saved without their graphics; {remedy}."
            yield Diagnostic("missing_proxy_graphics", template, prefix=prefix, remedy=remedy)


class _Loader:
    def __init__(self, directories: list[Path], dwg_reader: str) -> None:
        self.directories, self.dwg_reader = directories, dwg_reader
        self.attached: dict[Path, DocumentBuilder] = {}  # each file is read once, however often it is attached

    def load_file(self, builder: DocumentBuilder, chain: tuple[Path, ...]) -> None:
        """Load a file and its xrefs. `chain` lists the files from the main file to this one."""
        kind = detect_format(builder.path)
        if kind == "dwg":
            load_dwg(builder, self.dwg_reader)
        elif kind == "dxf":
            load_dxf(builder, builder.path)
        else:
            raise ReadError(f"{builder.path}: not a DXF or DWG file")

        document = builder.document
        for block_index in sorted({insert.block for insert in document.inserts}.intersection(builder.blocks.values())):
            block = document.blocks[block_index]
            # An overlay xref is loaded only by the main file, not through another xref.
            if block.attached_path is not None and not (block.is_overlay and builder.prefix):
                try:
                    self._attach_xref(builder, block_index, chain)
                except LimitError:
                    raise
                except (ReadError, OSError) as error:
                    template = "The attached drawing {name!r} was left out: {cause}."
                    block.diagnostic = Diagnostic("unreadable_xref", template, name=block.name, cause=str(error))

    def _attach_xref(self, host: DocumentBuilder, block_index: int, chain: tuple[Path, ...]) -> None:
        document, block = host.document, host.document.blocks[block_index]
        file, method = _find_xref(block, host.path.parent, self.directories)
        if file in chain:
            return
        if file not in self.attached:
            limits.check_depth(document.path, len(chain), "attached drawings")
            builder = DocumentBuilder(document, file, f"{block.name}|")
            self.load_file(builder, (*chain, file))
            document.blocks[builder.model_space].name = block.name
            self.attached[file] = builder
        directory = next(directory for directory in self.directories if file.is_relative_to(directory))
        template = "Attached {file_name!r} as {name!r}, found by {method}."
        parameters = {"file_name": file.relative_to(directory).as_posix(), "name": block.name, "method": method}
        block.diagnostic = Diagnostic("attached_xref", template, **parameters)
        entity = host.add_entity(block_index, "xref", host.get_style_index("0", BY_BLOCK, "ByBlock", BY_BLOCK))
        document.inserts.append(Insert(entity, self.attached[file].model_space))


def _find_xref(block: Block, host_directory: Path, directories: list[Path]) -> tuple[Path, str]:
    """Return an xref's file within `directories`, and how it was found. Letter case is ignored.

    The first of `directories` is the main file's, and the rest are `xref_folders`. Only in those may a DXF stand in for
    a DWG or the reverse: a file of the same stem that merely lies beside the drawing is often unrelated.

    Raises:
        ReadError: There is no such file.
    """
    saved_path = PureWindowsPath(block.attached_path or block.name)
    name = saved_path.name if saved_path.suffix else f"{saved_path.name}.dwg"
    other_name = saved_path.stem + (".dwg" if saved_path.suffix.lower() == ".dxf" else ".dxf")
    searches = [(directory, name, "its name beside the drawing") for directory in (host_directory, directories[0])]
    if not saved_path.anchor:  # an absolute or network path is never accessed
        searches.insert(0, (host_directory.joinpath(*saved_path.parent.parts), name, "its saved path"))
    searches += [(directory, name, "its name in `xref_folders`") for directory in directories[1:]]
    searches += [(directory, other_name, "its stem in `xref_folders`") for directory in directories[1:]]
    for directory, file_name, method in searches:
        if file := _find_file(directory, file_name, directories):
            return file, method
    if unused := _find_file(host_directory, other_name, directories):
        remedy = f"if {unused.name!r} is the same drawing, give its directory as `xref_folders`"
        raise ReadError(f"{name!r} is not beside the file; {remedy}")
    raise ReadError(f"{name!r} is not beside the file")


def _find_file(directory: Path, name: str, allowed_directories: list[Path]) -> Path | None:
    with suppress(OSError, ValueError):
        for file in sorted(directory.iterdir()) if _is_within(directory, allowed_directories) else ():
            if file.name.lower() == name.lower() and file.is_file() and _is_within(file, allowed_directories):
                return file.resolve()
    return None


def _is_within(path: Path, directories: list[Path]) -> bool:
    return any(path.resolve().is_relative_to(directory) for directory in directories)
