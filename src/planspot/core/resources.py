"""The computing resources available to this process."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
MAX_CPUS_VARIABLE = "PLANSPOT_MAX_CPUS"
DEFAULT_MEMORY_BYTES = 8 * 2**30  # where the system does not report its memory


def get_cpu_count() -> int:
    """Return the number of CPUs that this process may use, given its affinity mask, CPU quota and MAX_CPUS_VARIABLE."""
    cpu_counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    if (limit := os.environ.get(MAX_CPUS_VARIABLE, "")).isdecimal():
        cpu_counts.append(max(int(limit), 1))
    for quota, period in _read_limits("cpu", ("cpu.cfs_quota_us", "cpu.cfs_period_us"), ("cpu.max",)):
        cpu_counts.append(math.ceil(quota / period))
    return min(cpu_counts)


def get_memory_bytes() -> int:
    """Return the size of the physical memory, or the container's memory limit if that is lower."""
    has_size = hasattr(os, "sysconf")
    physical_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if has_size else DEFAULT_MEMORY_BYTES
    return min(
        [physical_bytes, *(limit for (limit,) in _read_limits("memory", ("memory.limit_in_bytes",), ("memory.max",)))]
    )


def _read_limits(controller: str, v1_names: tuple[str, ...], v2_names: tuple[str, ...]) -> Iterator[list[int]]:
    """Yield the numbers in the named files of each of the process's cgroups and their ancestors that set a limit."""
    try:
        memberships = [line.split(":", 2) for line in CGROUP_MEMBERSHIP.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, name in memberships:
        if controllers and controller not in controllers.split(","):
            continue
        file_names = v1_names if controllers else v2_names
        group = Path(name.lstrip("/"))
        for directory in (CGROUP_ROOT / controllers / ancestor for ancestor in (group, *group.parents)):
            with suppress(OSError, ValueError):  # The file is absent, or the limit is "max".
                numbers = list(map(int, " ".join((directory / file).read_text() for file in file_names).split()))
                if numbers and numbers[0] > 0:
                    yield numbers
