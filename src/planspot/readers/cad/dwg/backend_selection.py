"""Select the backend for a DWG: ezdwg or, if it fails or misses entities, a converter to DXF."""

import logging
import shutil
import struct
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from planspot.core import LimitError, PlanspotError, ReadError
from planspot.readers.cad.document import Document, DocumentBuilder
from planspot.readers.cad.dwg import r2007, subprocesses
from planspot.readers.cad.dwg.bits import Dialect, Version
from planspot.readers.cad.dwg.entities import DwgEntities
from planspot.readers.cad.dwg.subprocesses import DecoderError
from planspot.readers.cad.dxf import load_dxf

logger = logging.getLogger(__name__)

BACKENDS = ("auto", "ezdwg", "libredwg", "oda")
MAX_MISSING_FRACTION = 0.002  # the fraction of entities that ezdwg may miss before a converter is tried
INSTALL_HINT = "install LibreDWG (dwg2dxf) or the ODA File Converter, or save the drawing as DXF"
RECOVERY_HINT = "it may be damaged or truncated; open it with RECOVER and save it again"
CODE_PAGE_OFFSET = 0x13
CODE_PAGES = {
    22: "cp932", 24: "cp950", 25: "cp949", 26: "johab", 27: "cp866", 28: "cp1250", 29: "cp1251", 31: "gbk",
    32: "cp1253", 33: "cp1254", 34: "cp1255", 35: "cp1256", 36: "cp1257", 37: "cp874", 38: "cp932", 39: "gbk",
    40: "cp949", 41: "cp950", 42: "johab", 44: "cp1258",
}  # fmt: skip


def load_dwg(builder: DocumentBuilder, dwg_reader: str = "auto") -> None:
    """Add the builder's DWG file to its document.

    Raises:
        PlanspotError: `dwg_reader` is not one of BACKENDS.
        ReadError: No permitted backend could decode the file.
    """
    if dwg_reader not in BACKENDS:
        raise PlanspotError(f"`dwg_reader` must be one of {', '.join(BACKENDS)}, got {dwg_reader!r}")
    with tempfile.TemporaryDirectory(prefix="planspot-") as temporary_directory:
        # Copy to an ASCII file name, because native decoders fail on some other names.
        dwg = Path(shutil.copyfile(builder.path, Path(temporary_directory, "drawing.dwg")))
        errors: list[str] = []
        tables, missing_count = None, 0
        if dwg_reader in ("auto", "ezdwg"):
            try:
                dialect = _read_dialect(dwg)
                tables = _decode_tables(dwg, dialect)
                missing_count = _count_missing(tables)
            except DecoderError as error:
                errors.append(f"ezdwg: {error}")
        if tables is None or missing_count > MAX_MISSING_FRACTION * len(tables["kinds"]) or not tables["kinds"]:
            converters = [item for item in subprocesses.find_converters().items() if dwg_reader in ("auto", item[0])]
            min_count = len(tables["kinds"]) - missing_count if tables else 0
            if any(_try_convert(builder, *converter, dwg, min_count, errors) for converter in converters):
                return
            hint = RECOVERY_HINT if converters else INSTALL_HINT
            if tables is None:
                causes = "; ".join(errors) or f"{dwg_reader} is not installed"
                raise ReadError(f"{builder.path}: the DWG could not be read ({causes}); {hint}")
            if missing_count:
                template = "{object_count:,} objects of the DWG could not be decoded; {remedy}."
                builder.add_diagnostic("incomplete_dwg", template, object_count=missing_count, remedy=hint)
        elif tables["unreadable"]:
            template = "{object_count:,} objects of the DWG could not be decoded."
            builder.add_diagnostic("undecoded_dwg_objects", template, object_count=tables["unreadable"])
    DwgEntities(builder, tables, dialect).load_entities()


def _read_dialect(dwg: Path) -> Dialect:
    with dwg.open("rb") as file:
        head = file.read(CODE_PAGE_OFFSET + 1).ljust(CODE_PAGE_OFFSET + 1, b"\0")
    try:
        version = Version(int(head[2:6]))
    except ValueError:
        raise DecoderError(f"it reads R13 to 2018, and this is {head[:6].decode(errors='replace')!r}") from None
    return Dialect(version, "utf-8" if version >= Version.R2007 else CODE_PAGES.get(head[CODE_PAGE_OFFSET], "cp1252"))


def _decode_tables(dwg: Path, dialect: Dialect) -> dict[str, Any]:
    if dialect.version == Version.R2007:
        with suppress(ValueError, LookupError, struct.error):
            content = r2007.repair_section_map(dwg.read_bytes())
            dwg = dwg.with_suffix(".repaired")
            dwg.write_bytes(content)
    return subprocesses.run_ezdwg(dwg)


def _count_missing(tables: dict[str, Any]) -> int:
    """Return the number of objects for which ezdwg returned no row."""
    decoded = sum(map(len, tables["rows"].values()))
    listed = sum(kind in tables["rows"] for kind in tables["kinds"].values())
    without_layer = tables["kinds"].keys() - {row[0] for row in tables["layers_and_linetypes"]}
    return tables["unreadable"] + max(listed - decoded, len(without_layer))


def _try_convert(
    builder: DocumentBuilder, name: str, program: str, dwg: Path, min_count: int, errors: list[str]
) -> bool:
    """Load a conversion if it is complete and has over `min_count` entities; else append the cause to `errors`."""
    try:
        dxf = subprocesses.convert_to_dxf(name, program, dwg)
        # Parse into a separate document first, so that a truncated conversion leaves the real one unchanged.
        trial = Document(builder.path)
        load_dxf(DocumentBuilder(trial, builder.path), dxf)
        if len(trial.handles) + sum(block.skipped.total() for block in trial.blocks) <= min_count:
            raise DecoderError("it found too few entities")
    except LimitError:
        raise
    except (DecoderError, ReadError) as error:
        errors.append(f"{name}: {error if isinstance(error, DecoderError) else 'its DXF is incomplete'}")
        return False
    logger.info("%s: read through the converter %s", builder.path, name)
    load_dxf(builder, dxf)
    return True
