"""Parse the sections of a DXF file: header, tables, blocks, entities and objects."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from planspot.core import ReadError
from planspot.readers.cad import compound
from planspot.readers.cad.document import (
    MODEL_SPACE,
    PAPER_SPACE,
    PARSE_ERRORS,
    TRANSPARENCY_APPLICATION,
    Clip,
    DocumentBuilder,
    get_rgb,
)
from planspot.readers.cad.dxf.entities import DxfEntities
from planspot.readers.cad.dxf.records import DEFAULT_ENCODING, RecordReader, TagRecord, decode_handle

R12_SPACES = {"$model_space": MODEL_SPACE, "$paper_space": PAPER_SPACE}
MIN_UTF8_VERSION = "AC1021"
FROZEN_LAYER = 1
# These versions copy the DWG's flags of a layer as they are, and do not mark one that is off by its colour.
OLD_LIBREDWG, OFF_IN_DWG = (b"LibreDWG 0.10", b"LibreDWG 0.11"), 2
ATTACHED, OVERLAID = 4, 8
NAMED_CODE_PAGES = {"big5": "cp950", "gb2312": "gbk", "ksc5601": "cp949", "macintosh": "mac-roman"}


def load_dxf(builder: DocumentBuilder, path: Path) -> None:
    """Add the DXF at `path`, which is the builder's file or a conversion of it, to the builder's document.

    Raises:
        ReadError: The file ends before the end of its ENTITIES section, or is a damaged binary DXF.
    """
    _SectionParser(builder, RecordReader(path, builder.path)).load_sections()


def get_encoding(code_page: str) -> str:
    """Return the Python codec for a $DWGCODEPAGE such as ANSI_936 or DOS850; cp1252 for an unknown one."""
    name = code_page.lower()
    name = NAMED_CODE_PAGES.get(name, name.replace("ansi_", "cp").replace("dos", "cp"))
    try:
        return codecs.lookup(name).name if b"A".decode(name) == "A" else DEFAULT_ENCODING
    except (LookupError, ValueError):
        return DEFAULT_ENCODING


class _SectionParser:
    def __init__(self, builder: DocumentBuilder, records: RecordReader) -> None:
        self.builder, self.records, self.blocks = builder, records, builder.document.blocks
        self.entities = DxfEntities(builder)
        self.block: int | None = None
        self.block_names: dict[str, str] = {}  # by the handle of the block's record
        self.dynamic_originals: dict[str, str] = {}  # dynamic block handle, by the name of its anonymous instance
        self.owner_handles: dict[str, str] = {}  # owner handle by dictionary handle
        self.filters: list[TagRecord] = []
        self.multiline_flags: dict[str, int] = {}

    def load_sections(self) -> None:
        builder = self.builder
        section, finished, invalid_count = "", set(), 0
        for record, subentities in _group_subentities(self.records):
            if record.kind == b"EOF":
                finished.add(section)
                section = ""
                break
            try:
                if record.kind in (b"SECTION", b"ENDSEC"):
                    finished.add(section)
                    section = record.get_text(2)
                    if section == "HEADER":
                        self._parse_header(record)
                elif section == "ENTITIES":
                    on_paper = 67 in record.first_values and record.get_int(67)
                    space = builder.paper_space if on_paper else builder.model_space
                    self.entities.add_record(record, space, subentities)
                elif section == "BLOCKS":
                    self._parse_block_record(record, subentities)
                else:
                    self._parse_definition(record)
            except PARSE_ERRORS:
                invalid_count += 1
        if "ENTITIES" not in finished and (section or record.kind != b"EOF"):
            raise ReadError(f"{builder.path}: the file is truncated before the end of its entities; get a whole copy")
        if section:
            builder.add_diagnostic("truncated_dxf", "The file is truncated after its entities.")
        if invalid_count := invalid_count + self.records.invalid_line_count:
            template = "The file is damaged: {invalid_count:,} invalid lines or records were skipped."
            builder.add_diagnostic("damaged_dxf", template, invalid_count=invalid_count)
        self._resolve_references()

    def _parse_header(self, record: TagRecord) -> None:
        variables = {variable.get_text(9): variable for variable in record.split_at(9)}
        names = "$ACADVER", "$DWGCODEPAGE", "$INSUNITS", "$INSBASE"
        version, code_page, units, base = (variables.get(name, record.get_slice(0, 0)) for name in names)
        is_utf8 = self.records.is_binary or version.get_text(1) >= MIN_UTF8_VERSION
        self.records.encoding = "utf-8" if is_utf8 else get_encoding(code_page.get_text(3))
        self.builder.set_units(units.get_int(70))
        self.blocks[self.builder.model_space].base = base.get_point(10)

    def _parse_block_record(self, record: TagRecord, subentities: list[TagRecord]) -> None:
        if record.kind == b"BLOCK":
            name = record.get_text(2)
            key = R12_SPACES.get(name.lower(), name.lower())
            self.block = self.builder.get_block_index(key)
            if key != MODEL_SPACE:
                if self.blocks[self.block].defined and key != PAPER_SPACE:  # a second block of one name is unreachable
                    self.block = self.builder.get_block_index((key, len(self.blocks)))
                block, flags = self.blocks[self.block], record.get_int(70)
                block.name, block.base, block.defined = name, record.get_point(10), True
                block.is_layout, block.is_overlay = key.startswith(PAPER_SPACE), bool(flags & OVERLAID)
                block.attached_path = record.get_text(1) if flags & (ATTACHED | OVERLAID) else None
        elif record.kind == b"ENDBLK":
            self.block = None
        elif self.block is not None:
            self.entities.add_record(record, self.block, subentities)

    def _parse_definition(self, record: TagRecord) -> None:
        match record.kind:
            case b"LAYER":
                index = record.get_int(62, 7)
                colour = get_rgb(abs(index), record.get_int(420) if 420 in record.first_values else None)
                frozen = bool(record.get_int(70) & FROZEN_LAYER)
                has_dwg_flags = any(writer in self.records.head for writer in OLD_LIBREDWG)
                off = index < 0 or (has_dwg_flags and bool(record.get_int(70) & OFF_IN_DWG))
                style = colour, record.get_text(6), record.get_int(370)
                self.builder.define_layer(record.get_text(2), *style, off, frozen, bool(record.get_int(290, 1)))
                layer = self.entities.layer_by_handle[record.handle] = self.builder.get_layer_index(record.get_text(2))
                for data in record.split_at(1001):
                    if data.get_text(1001) == TRANSPARENCY_APPLICATION:
                        self.builder.document.layers[layer].is_transparent = 0 < data.get_int(1071) & 0xFF < 0xFF
            case b"BLOCK_RECORD":
                self.block_names[record.handle] = record.get_text(2)
                for data in record.split_at(1001):
                    if data.get_text(1001) == "AcDbBlockRepBTag":
                        self.dynamic_originals[record.get_text(2).lower()] = data.get_text(1005)
            case b"CLASS":
                self.entities.class_names.append(record.get_text(1))
            case b"DICTIONARY":
                self.owner_handles[record.handle] = _get_owner_handle(record)
            case b"SPATIAL_FILTER":
                self.filters.append(record)
            case b"SORTENTSTABLE":  # The first tag with code 5 is the table's own handle.
                handles, sort_handles = (map(decode_handle, record.get_values(code)) for code in (331, 5))
                self.builder.set_sort_handles(zip(handles, list(sort_handles)[1:], strict=False))
            case b"MLINESTYLE":
                self.multiline_flags[record.handle] = record.get_int(70)

    def _resolve_references(self) -> None:
        """Resolve references from entities to objects that occur later in the file."""
        builder = self.builder
        for key, original in self.dynamic_originals.items():
            if key in builder.blocks and original in self.block_names:
                self.blocks[builder.blocks[key]].name = self.block_names[original]
        for entity, joints, flags, style in self.entities.multilines:
            try:
                compound.add_multiline(builder.shapes, entity, joints, flags, self.multiline_flags.get(style, 0))
            except PARSE_ERRORS:
                builder.count_skipped(builder.model_space, "damaged MLINE")
        for entity, record in self.entities.block_leaders:
            try:
                self.entities.add_leader_block(entity, record, self.block_names)
            except PARSE_ERRORS:
                builder.count_skipped(builder.model_space, "damaged MULTILEADER")
        for record in self.filters:
            # A filter is owned by its block reference through two nested dictionaries.
            with suppress(*PARSE_ERRORS):
                insert_handle = self.owner_handles[self.owner_handles[_get_owner_handle(record)]]
                entity = builder.entity_by_handle[insert_handle]
                if record.get_int(71, 1):
                    corners = [point[:2] for point in record.get_points(10)]
                    builder.document.clips[entity] = Clip.from_filter(corners, record.get_floats(40)[-24:-12])


def _get_owner_handle(record: TagRecord) -> str:
    return decode_handle((record.get_values(330) or [b""])[-1])


def _group_subentities(records: Iterable[TagRecord]) -> Iterator[tuple[TagRecord, list[TagRecord]]]:
    """Yield each record with the VERTEX or ATTRIB records that follow it."""
    parent, subentities = TagRecord([0], [b""], "ascii"), []
    for record in records:
        if record.kind in (b"VERTEX", b"ATTRIB"):
            subentities.append(record)
        elif record.kind != b"SEQEND":
            yield parent, subentities
            parent, subentities = record, []
    yield parent, subentities
