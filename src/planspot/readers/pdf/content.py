"""Check the content of pages before PDFium loads it, and add to it what PDFium's object interface omits.

That interface gives neither the fill rule of a clip, nor the optional content of a form or a membership dictionary,
nor whether a pattern or an image is opaque. Pages that have any of these are loaded from a copy that expresses them
as marked content, MIXED_COLOUR and EVEN_ODD_SUFFIX.
"""

import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pypdf
from pypdf.generic import ContentStream, NameObject, StreamObject

from planspot.core import LimitError, ReadError
from planspot.readers.limits import MAX_CONTENT_BYTES, MAX_FILE_BYTES, MAX_STROKES, check_depth
from planspot.readers.pdf.layers import OptionalContent
from planspot.readers.pdf.streams import DamagedStreamError, count_segments, decode_stream, get_entry, get_items
from planspot.readers.plot.paths import MIXED_COLOUR

UNUSED_KEYS = ("/Annots", "/B", "/PieceInfo")  # Copying these entries of a page would copy much of the file.
HIDDEN_TAG = "PlanspotHidden"
TRANSLUCENT_TAG = "PlanspotTranslucent"
EVEN_ODD_SUFFIX = b"0 0 m 0 0 l 0 0 l 0 0 l "  # A subpath of four equal points, which encloses nothing.
# The operator BX discards the colour operands of an uncoloured pattern.
MIXED_OPERANDS = b"BX EX %.6f %.6f %.6f " % tuple(channel / 255 for channel in MIXED_COLOUR.to_bytes(3))

NAME = rb"[^\s/<>\[\]()%]++"
STRING_PART = rb"[^()\\]++|\\."
STRING = rb"\((?:%b|\((?:%b|\((?:%b)*+\))*+\))*+\)?" % (STRING_PART, STRING_PART, STRING_PART)
TOKEN = re.compile(
    b"|".join(
        [
            STRING,
            rb"%[^\r\n]*+",
            rb"B(?<![^\s]B)I(?=[\s/])(?P<image>.{0,1024}?)\sID\s.*?(?:[\s>]EI(?=\s|\Z)|\Z)",
            rb"/OC\s*+(?P<layer>/%b)\s++BDC" % NAME,
            rb"/(?P<name>%b)\s++(?P<operator>Do|scn|SCN)\b" % NAME,
            rb"W(?P<even_odd>\*)",
            rb"\x00(?P<zeros>\x00{7,}+)",
        ]
    ),
    re.DOTALL,
)
FORM_OPERATOR = re.compile(rb"(/%b)\s++Do\b" % NAME)
PATH_END = re.compile(rb"\s(?:[lcvyh]|re)\s+\Z")
SINGLE_RECTANGLE = re.compile(rb"(?:[qQn]|cm)\s+(?:[-+.\d]+\s+){4}re\s+\Z")
STENCIL = re.compile(rb"/(?:IM|ImageMask)\s+true")


class PageContents:
    """The content streams of the PDF at `path`, as pypdf objects."""

    def __init__(self, path: Path, layers: OptionalContent) -> None:
        self.path = path
        self.layers = layers
        self._segment_count = 0
        self._byte_count = 0
        self._form_sizes: dict[int, int] = {}
        self._is_form_changed: dict[int, bool] = {}

    def check_page(self, page: Any, page_number: int) -> None:
        """Verify the streams of a page, and add its size to that of the pages checked before.

        Raises:
            ReadError: A stream is damaged.
            LimitError: The pages expand past the limits. PDFium expands every form on loading a page.
        """
        try:
            self._segment_count += self._count_expanded(self._decode_page(page), _get_resources(page, {}), 0)
        except DamagedStreamError as error:
            raise self._make_damage_error(page_number, error) from error
        if self._segment_count > MAX_STROKES:
            raise LimitError(
                f"{self.path}: it has {self._segment_count:,} path segments up to page {page_number}, past the limit "
                f"of {MAX_STROKES:,}; select fewer `pages`, or split the drawing"
            )

    def rewrite_pages(self, pages: dict[int, Any]) -> bytes | None:
        """Return a PDF of `pages`, which are keyed by page number, with the additions; None if they need none."""
        self._byte_count = 0
        contents: dict[int, bytes] = {}
        for page_number, page in pages.items():
            try:
                content, is_changed = self._rewrite_content(self._decode_page(page), _get_resources(page, {}))
            except DamagedStreamError as error:
                raise self._make_damage_error(page_number, error) from error
            if is_changed:
                contents[page_number] = content
        if not contents:
            return None
        writer, output = pypdf.PdfWriter(), io.BytesIO()
        for page_number, page in pages.items():
            page[NameObject("/Type")] = NameObject("/Page")
            copy = writer.add_page(page, excluded_keys=[*UNUSED_KEYS, *["/Contents"] * (page_number in contents)])
            if page_number in contents:
                stream = ContentStream(None, None)
                stream.set_data(contents.pop(page_number))
                copy.replace_contents(stream)
        writer.write(output)
        return output.getvalue()

    def _make_damage_error(self, page_number: int, error: DamagedStreamError) -> ReadError:
        return ReadError(
            f"{self.path}: page {page_number} is damaged: a content stream {error}; "
            "ask for a new copy, or select other `pages`"
        )

    def _decode_page(self, page: Any) -> bytes | bytearray:
        if "/Contents" in page and page.get("/Contents").get_object() is None:
            raise DamagedStreamError("is missing")
        parts = []
        byte_count = 0
        for stream in get_items(page, "/Contents"):
            parts.append(self._decode_content(stream, byte_count))
            byte_count += len(parts[-1])
        return parts[0] if len(parts) == 1 else b"\n".join(parts)

    def _decode_content(self, stream: Any, preceding_bytes: int = 0) -> bytes | bytearray:
        max_bytes = MAX_CONTENT_BYTES - preceding_bytes
        content = decode_stream(stream, max_bytes)
        self._byte_count += len(content)
        if len(content) > max_bytes or self._byte_count > MAX_FILE_BYTES:
            limit = MAX_CONTENT_BYTES if len(content) > max_bytes else MAX_FILE_BYTES
            raise LimitError(f"{self.path}: its content decompresses past the limit of {limit // 1024**2:,} MiB")
        return content

    def _count_expanded(self, content: bytes | bytearray, resources: Any, depth: int) -> int:
        check_depth(self.path, depth, "forms")
        size, use_count = 1 + count_segments(content), content.count(b"Do")
        if not use_count or size + use_count > MAX_STROKES:
            return size + use_count
        uses = Counter(bytes(match[1]) for match in FORM_OPERATOR.finditer(content))
        del content
        for name, use_count in uses.items():
            item = _get_resource(resources, "/XObject", name)
            if _is_form(item) and id(item) not in self._form_sizes:
                self._form_sizes[id(item)] = 0  # PDFium does not expand a form recursively.
                self._form_sizes[id(item)] = self._count_expanded(
                    self._decode_content(item), _get_resources(item, resources), depth + 1
                )
            size += use_count * self._form_sizes.get(id(item), 1)
        return size

    def _rewrite_content(self, source: bytes | bytearray, resources: Any) -> tuple[bytes, bool]:
        """Return the content with the additions, and whether it or any of its forms has changed."""
        content = bytes(source).rstrip(b"\0")
        has_changed_form = False

        def rewrite_token(match: re.Match[bytes]) -> bytes:
            nonlocal has_changed_form
            token = match[0]
            match match.lastgroup:
                case "zeros":
                    if content[match.end() : match.end() + 1] != b"\n":  # Padding precedes the end of a stream.
                        raise DamagedStreamError("is partly overwritten with zeros")
                case "image" if STENCIL.search(match["image"]):
                    return _mark_content(token, TRANSLUCENT_TAG)
                case "even_odd":
                    before = content[max(match.start() - 128, 0) : match.start()]
                    if PATH_END.search(before[-16:]) and not SINGLE_RECTANGLE.search(before):
                        return EVEN_ODD_SUFFIX + token
                case "layer":
                    entry = _get_resource(resources, "/Properties", match["layer"])
                    if get_entry(entry, "/Type", "") == "/OCMD" or not self.layers.is_visible(entry):
                        return self._open_layer(entry)
                case "operator" if match["operator"] != b"Do":
                    return b" " + MIXED_OPERANDS + (b"rg" if match["operator"] == b"scn" else b"RG")
                case "operator":
                    item = _get_resource(resources, "/XObject", b"/" + match["name"])
                    if _is_form(item):
                        has_changed_form |= self._rewrite_form(item, resources)
                    elif _is_translucent_image(item):
                        token = _mark_content(token, TRANSLUCENT_TAG)
                    if entry := get_entry(item, "/OC", None):
                        return b"%b %b EMC " % (self._open_layer(entry), token)
            return token

        rewritten = TOKEN.sub(rewrite_token, content)
        return rewritten, has_changed_form or rewritten != content

    def _rewrite_form(self, form: Any, resources: Any) -> bool:
        """Rewrite a form in place, once, and return whether it has changed."""
        if id(form) not in self._is_form_changed:
            self._is_form_changed[id(form)] = False
            content, is_changed = self._rewrite_content(self._decode_content(form), _get_resources(form, resources))
            # PDFium reports every transparency group as translucent.
            if form.pop("/Group", None) is not None or is_changed:
                for key in ("/Filter", "/DecodeParms"):
                    form.pop(key, None)
                StreamObject.set_data(form, content)
                form.decoded_self = None
                self._is_form_changed[id(form)] = True
        return self._is_form_changed[id(form)]

    def _open_layer(self, entry: Any) -> bytes:
        if not self.layers.is_visible(entry):
            return f"/{HIDDEN_TAG} BMC".encode()
        return f"/OC << /Name <FEFF{self.layers.get_name(entry).encode('utf-16-be', 'replace').hex()}> >> BDC".encode()


def _mark_content(content: bytes, tag: str) -> bytes:
    return b"/%b BMC %b EMC " % (tag.encode(), content)


def _get_resources(container: Any, inherited: Any) -> Any:
    """Return the resource dictionaries by category. PDFium takes an absent category from the parent."""
    return {**inherited, **get_entry(container, "/Resources", {})}


def _get_resource(resources: Any, category: str, name: bytes) -> Any:
    """Return the resource with the `name` that a content stream uses, or None if it is not listed."""
    items, key = get_entry(resources, category, {}), NameObject.read_from_stream(io.BytesIO(name + b" "), None)
    if category == "/XObject" and key in items and items.get(key).get_object() is None:
        raise DamagedStreamError("uses a form or image that is missing")
    return get_entry(items, key, None)


def _is_form(item: Any) -> bool:
    return get_entry(item, "/Subtype", "") == "/Form"


def _is_translucent_image(item: Any) -> bool:
    is_stencil = getattr(get_entry(item, "/ImageMask", None), "value", False)
    return is_stencil or any(get_entry(item, key, None) for key in ("/SMask", "/Mask", "/SMaskInData"))
