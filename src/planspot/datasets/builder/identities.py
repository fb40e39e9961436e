"""The identity of a drawing across builds. Its name, split and review edits survive moving and saving its file."""

import hashlib
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from planspot.datasets.builder.records import BuildRecord, RecordStore
from planspot.datasets.builder.sources import SourceFile, compute_file_digest
from planspot.datasets.splits import MIN_SIMILARITY

CODE_LENGTH = 16
MIN_RENAMED_SIMILARITY = 0.8  # for a file with another name and other bytes to be a revision of a missing one


@dataclass(frozen=True)
class Identity:
    key: str  # of its record
    code: str  # its anonymous name
    previous_name: str = ""  # empty if it has never passed

    def make_name(self, source: SourceFile, anonymous: bool) -> str:
        """Return the name in the dataset. It changes only when `anonymous` does."""
        if self.previous_name and _is_anonymous(self.previous_name) == anonymous:
            return self.previous_name
        return self.code if anonymous else re.sub(r"\W+", "_", source.path.stem)[:50] + f"-{self.code[:8]}"


class IdentityIndex:
    """The assignment of each of `sources` to a record of `store`, or to a new identity."""

    def __init__(self, store: RecordStore, sources: list[SourceFile]) -> None:
        self._unclaimed = {key: _strip_record(store.load_record(key)) for key in store.list_keys()}
        self._used_codes = {code for key, record in self._unclaimed.items() for code in (key, record.code, record.name)}
        self._identities: dict[Path, Identity] = {}
        self._sources = sources

        self._match_fields(lambda record: (record.path, record.digest), lambda file: (str(file.path), file.digest))
        self._match_fields(lambda record: (record.source, record.digest), lambda file: (file.relative, file.digest))
        self._match_version_1_records(is_moved=False)
        self._match_fields(lambda record: record.digest, lambda file: file.digest, _is_moved)
        self._match_fields(lambda record: record.path, lambda file: str(file.path))
        self._match_version_1_records(is_moved=True)
        self._new_paths = {source.path for source in self._list_unmatched()}
        for source in self._list_unmatched():
            code = self._allocate_code(source)
            self._identities[source.path] = Identity(code, code)
        self._missing = {
            key: record
            for key, record in self._unclaimed.items()
            if record.signature and not (record.path and Path(record.path).exists())
        }

    def get_identity(self, source: SourceFile) -> Identity:
        return self._identities[source.path]

    def match_revision(self, source: SourceFile, signature: Sequence[int]) -> bool:
        """Give a new `source` the identity of a missing drawing with the same layout. Return whether there is one.

        This recognises a file that was both moved and saved again, which neither its path nor its digest can.
        """
        if source.path not in self._new_paths or not self._missing or not signature:
            return False
        records = self._missing.values()
        similarity = np.equal([record.signature for record in records], signature).mean(1)
        has_same_name = np.array([Path(record.source).name == source.path.name for record in records])
        is_match = similarity >= np.where(has_same_name, MIN_SIMILARITY, MIN_RENAMED_SIMILARITY)
        if not is_match.any():
            return False
        key = list(self._missing)[np.argmax(is_match * (similarity + has_same_name))]
        del self._missing[key]
        self._new_paths.remove(source.path)
        self._claim_record(key, source)
        return True

    def _list_unmatched(self) -> list[SourceFile]:
        return [source for source in self._sources if source.path not in self._identities]

    def _match_fields(
        self,
        get_record_value: Callable[[BuildRecord], Hashable],
        get_source_value: Callable[[SourceFile], Hashable],
        is_available: Callable[[BuildRecord], bool] = bool,
    ) -> None:
        keys_by_value = defaultdict(list)
        for key, record in self._unclaimed.items():
            if record.path and (value := get_record_value(record)):
                keys_by_value[value].append(key)
        for source in self._list_unmatched():
            for key in keys_by_value.get(get_source_value(source), ()):
                if key in self._unclaimed and is_available(self._unclaimed[key]):
                    self._claim_record(key, source)
                    break

    def _match_version_1_records(self, *, is_moved: bool) -> None:
        """Match the records that have no digest. Their name is a hash of it, so a candidate can be verified."""
        keys = {record.source: key for key, record in self._unclaimed.items() if not record.path}
        for source in self._list_unmatched() if keys else ():
            for relative in list(keys) if is_moved else keys.keys() & {source.relative}:
                name, code = self._unclaimed[keys[relative]].name, _compute_code(source.digest, relative)
                is_unverifiable = not is_moved and not (name and source.digest)
                if is_unverifiable or name == code or name.endswith(f"-{code[:8]}"):
                    self._claim_record(keys.pop(relative), source)
                    break

    def _claim_record(self, key: str, source: SourceFile) -> None:
        record = self._unclaimed.pop(key)
        code = record.code or (record.name if _is_anonymous(record.name) else self._allocate_code(source))
        self._identities[source.path] = Identity(key, code, record.name)

    def _allocate_code(self, source: SourceFile) -> str:
        codes = (_compute_code(source.digest, source.relative + "/" * index) for index in itertools.count())
        code = next(code for code in codes if code not in self._used_codes)
        self._used_codes.add(code)
        return code


def _compute_code(digest: str, relative: str) -> str:
    """Return a hash of the path, salted with the content so that the path cannot be guessed from it."""
    return hashlib.sha256(os.fsencode(f"{digest}/{relative}")).hexdigest()[:CODE_LENGTH]


def _is_anonymous(name: str) -> bool:
    return len(name) == CODE_LENGTH and "-" not in name


def _is_moved(record: BuildRecord) -> bool:
    return compute_file_digest(Path(record.path)) != record.digest


def _strip_record(record: BuildRecord) -> BuildRecord:
    """Return only the identifying fields, which bounds the memory per drawing."""
    fields = {name: getattr(record, name) for name in ("name", "signature", "path", "digest", "code")}
    return BuildRecord(record.source, record.status, **fields)
