"""Output files that never replace anything but planspot's own unmodified output for the same source.

A manifest, `.planspot/STEM.sum` in the output directory, records the source and the SHA-256 of each file of a stem.
"""

import hashlib
import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from planspot.core import Diagnostic, PlanspotError
from planspot.storage.atomic import open_atomic_path, write_atomically
from planspot.storage.output_paths import make_result_path
from planspot.storage.versions import read_json

MANIFEST_DIRECTORY = ".planspot"
MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class OutputSet:
    """The files of one stem, which are replaced together. `claim_outputs` creates it."""

    paths: dict[str, Path]  # by suffix, without its dot
    manifest_path: Path
    source_keys: list[str]
    previous_digests: dict[str, str]  # of the files that exist, by suffix
    conflict: Diagnostic | None = None  # why the stem is not the requested one

    def write_files(self, render: Callable[[str], str | bytes]) -> None:
        """Write `render(suffix)` to each path. No file is replaced until all are rendered and on disk."""
        digests = {suffix: [digest] for suffix, digest in self.previous_digests.items()}
        with ExitStack() as stack:
            for suffix, path in self.paths.items():
                content = render(suffix)
                data = content.encode() if isinstance(content, str) else content
                stack.enter_context(open_atomic_path(path)).write_bytes(data)
                digests.setdefault(suffix, []).append(hashlib.sha256(data).hexdigest())
            # Both the previous and the new digest are listed, so the manifest is valid if the process dies here.
            manifest = {"format": MANIFEST_FORMAT, "source": self.source_keys, "files": digests}
            write_atomically(self.manifest_path, json.dumps(manifest))


def claim_outputs(
    output_directory: Path,
    stem: str,
    suffixes: Iterable[str],
    source: Path | str,
    *,
    mark_drawings: bool = True,
    find_legacy_outputs: Callable[[str], dict[str, bool]] | None = None,
) -> OutputSet:
    """Select the paths for a command's output: `STEM.SUFFIX` or, if one is in use, `STEM (2).SUFFIX` and so on.

    >>> outputs = claim_outputs(Path("results"), "level3", ["json"], Path("level3.dwg"))  # doctest: +SKIP
    >>> outputs.write_files(lambda suffix: "{}")  # doctest: +SKIP

    Args:
        output_directory: Where the files go.
        stem: The requested file name, without a suffix.
        suffixes: The formats, without dots. Those that an earlier run wrote are added, so that none goes stale.
        source: The input file or directory, or a description of the inputs.
        mark_drawings: Whether the name of a DXF, SVG or PDF has EXPORT_INFIX, which excludes it from directory runs.
        find_legacy_outputs: Given a stem without a manifest, returns the suffixes that release 0.1.0 wrote for
            `source`, and whether each file is unmodified.
    """
    suffixes, source_keys = list(suffixes), _compute_source_keys(source, output_directory)

    def try_stem(candidate: str) -> OutputSet | Path:
        """Return the outputs for the stem `candidate`, or the file that prevents its use."""

        def get_path(suffix: str) -> Path:
            if mark_drawings:
                return make_result_path(output_directory, candidate, suffix)
            return output_directory / f"{candidate}.{suffix}"

        manifest_path = output_directory / MANIFEST_DIRECTORY / f"{candidate}.sum"
        recorded_keys, recorded = _read_manifest(manifest_path)
        is_same_source = not set(recorded_keys).isdisjoint(source_keys)
        legacy = find_legacy_outputs(candidate) if find_legacy_outputs and not recorded else {}
        existing = [suffix for suffix in (*suffixes, *recorded, *legacy) if os.path.lexists(get_path(suffix))]
        digests = {suffix: _compute_file_digest(get_path(suffix)) for suffix in dict.fromkeys(existing)}
        for suffix, digest in digests.items():
            if not (legacy.get(suffix) or (is_same_source and digest in recorded.get(suffix, ()))):
                return get_path(suffix)
        paths = {suffix: get_path(suffix) for suffix in (*suffixes, *digests)}
        return OutputSet(paths, manifest_path, source_keys, digests)

    requested = try_stem(stem)
    if isinstance(requested, OutputSet):
        return requested
    attempts = (try_stem(f"{stem} ({index})") for index in itertools.count(2))
    outputs = next(attempt for attempt in attempts if isinstance(attempt, OutputSet))
    template = "{kept} was edited or has another source, so it was kept; the new output is named {stem}."
    conflict = Diagnostic("output_renamed", template, kept=str(requested), stem=outputs.manifest_path.stem)
    return replace(outputs, conflict=conflict)


def check_output_directory(output_directory: Path) -> None:
    """Raise PlanspotError unless files can be created in `output_directory`, which need not exist yet."""
    try:
        existing = next(path for path in (output_directory, *output_directory.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise PlanspotError(f"{output_directory}: cannot write to the output directory: {error.strerror}") from error


def _compute_source_keys(source: Path | str, output_directory: Path) -> list[str]:
    """Return digests of the source's absolute and relative path. Either matches, so a project can be moved."""
    names = [str(source)]
    if isinstance(source, Path):
        names = [str(source.resolve())]
        with suppress(ValueError):  # Windows has no relative path to another drive.
            names.append(os.path.relpath(source.resolve(), output_directory.resolve()))
    return [hashlib.sha256(os.fsencode(name)).hexdigest() for name in names]


def _read_manifest(path: Path) -> tuple[list[str], dict[str, list[str]]]:
    """Return the source keys and the digests by suffix. A missing or damaged manifest vouches for no file."""
    try:
        manifest = read_json(path, "manifest", MANIFEST_FORMAT)
        files = {suffix: list(digests) for suffix, digests in manifest["files"].items() if suffix.isalnum()}
        return list(map(str, manifest["source"])), files
    except (PlanspotError, LookupError, TypeError, AttributeError):
        return [], {}


def _compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of a readable regular file, and an empty string for anything else."""
    if not path.is_symlink() and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
