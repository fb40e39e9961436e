"""A directory of FloorPlanCAD or ArchCAD files as a `Dataset`."""

import re
from pathlib import Path

from planspot.core import ReadError, Taxonomy
from planspot.datasets.dataset import Dataset, Sample
from planspot.datasets.formats import archcad, svg
from planspot.datasets.formats.classes import PublicTaxonomy
from planspot.datasets.splits import split_by_name
from planspot.readers.limits import check_file_size
from planspot.readers.svg import SvgDocument

_PARSE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, IndexError, ArithmeticError, RecursionError)
_SPLIT_DIRECTORY = re.compile(r"(train|val|test)(ing|id|idation)?([-_ ]?(\d+|set))?", re.IGNORECASE)
_SPLIT_NAMES = {"train": "train", "val": "validation", "test": "test"}
_TILE = re.compile(r"(\d+)-\d+|(.+)-\d{3,}-\d{3,}")  # FloorPlanCAD's tiles, and our own chunks
PROBE_COUNT = 8  # files per directory that are parsed to detect the dataset


class PublicDataset(Dataset):
    """A public dataset. Splits come from directory names, or else from a hash of the drawing's name."""

    def __init__(self, directory: Path, split: str | None, native: bool, corrected: bool) -> None:
        dataset, files = find_public_files(directory)
        if not files:
            hint = "; unpack its zip files first" if any(directory.rglob("*.zip")) else ""
            raise ReadError(
                f"{directory}: neither a built dataset nor a directory of FloorPlanCAD or ArchCAD files{hint}"
            )
        self.classes = PublicTaxonomy.load(dataset)
        self.native = native
        splits = [_get_split(file, directory.resolve().name, directory) for file in files]
        self.files = [file for file, item_split in zip(files, splits, strict=True) if split in (None, item_split)]
        taxonomy = self.classes.taxonomy if native else Taxonomy.default()
        super().__init__(
            directory, taxonomy, [item_split for item_split in splits if split in (None, item_split)], corrected
        )

    def _read_names(self) -> list[str]:
        return [file.stem for file in self.files]

    def _read_sample(self, index: int) -> Sample:
        file = self.files[index]
        check_file_size(file)
        try:
            spotting, size_mm = (svg if file.suffix.lower() == ".svg" else archcad).read_labels(file, self.native)
        except _PARSE_ERRORS as error:
            raise ReadError(f"{file}: not a FloorPlanCAD or ArchCAD file: {type(error).__name__}: {error}") from error
        if spotting.taxonomy != self.taxonomy:
            raise ReadError(f"{file}: it belongs to a different dataset from the first files in {self.directory}")
        return Sample.from_spotting(file.stem, _get_drawing_name(file), spotting, size_mm)


def find_public_files(directory: Path) -> tuple[str, list[Path]]:
    """Return the name of the public dataset in `directory` and one file per sample; no files if there is none.

    ArchCAD has each chunk as both JSON and SVG, beside captions; preprocessed FloorPlanCAD has unlabelled copies.
    """
    by_directory: dict[tuple[Path, str], list[Path]] = {}
    for file in _find_visible_files(directory, (".json", ".svg")):
        by_directory.setdefault((file.parent, file.suffix.lower()), []).append(file)
    dataset, root_name = "", directory.resolve().name
    selected: dict[tuple[str, str], Path] = {}
    for _, files in sorted(by_directory.items(), key=lambda item: item[0][1]):
        if detected := next(filter(None, map(_detect_dataset, files[:PROBE_COUNT])), ""):
            dataset = dataset or detected
            for file in files:
                selected.setdefault((file.stem, _get_split(file, root_name, directory)), file)
    return dataset, sorted(selected.values())


def _find_visible_files(directory: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Return the sorted files with `suffixes` at any depth, excluding hidden files and directories."""
    if not directory.is_dir():
        raise ReadError(f"{directory}: {'not a directory' if directory.exists() else 'no such directory'}")
    files = (path for path in directory.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(path for path in files if not any(part.startswith(".") for part in path.relative_to(directory).parts))


def _detect_dataset(file: Path) -> str:
    try:
        check_file_size(file)
        if file.suffix.lower() == ".json":
            return "archcad" if any("semantic" in entity for entity in archcad.read_entities(file)[0]) else ""
        variant = svg.detect_variant(SvgDocument(file))
    except (*_PARSE_ERRORS, ReadError):
        return ""
    return variant.dataset if variant else ""


def _get_drawing_name(file: Path) -> str:
    tile = _TILE.fullmatch(file.stem)
    return (tile[1] or tile[2]) if tile else file.stem


def _get_split(file: Path, root_name: str, directory: Path) -> str:
    for part in (*file.parent.relative_to(directory).parts, root_name):
        if match := _SPLIT_DIRECTORY.fullmatch(part):
            return _SPLIT_NAMES[match[1].lower()]
    return split_by_name(_get_drawing_name(file))
