import os

import pytest

from planspot.core import get_cpu_count, resources
from planspot.storage import write_atomically


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/pod/job", {"pod/cpu.max": "300000 100000\n", "pod/job/cpu.max": "max 100000\n"}, 3),
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("2:cpu,cpuacct:/a", {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 1),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_get_cpu_count_respects_cgroup_quota(tmp_path, monkeypatch, membership, files, expected):
    for name, content in (files | {"membership": membership}).items():
        write_atomically(tmp_path / name, content)
    monkeypatch.setattr(resources, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resources, "CGROUP_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert get_cpu_count() == expected


def test_get_memory_bytes_respects_cgroup_limit(tmp_path, monkeypatch):
    for name, content in {"membership": "0::/job", "memory.max": "max\n", "job/memory.max": "1048576\n"}.items():
        write_atomically(tmp_path / name, content)
    monkeypatch.setattr(resources, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resources, "CGROUP_MEMBERSHIP", tmp_path / "membership")
    assert resources.get_memory_bytes() == 2**20
