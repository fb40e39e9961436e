"""The processes of a run: one, or as many as torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

PROCESS_GROUP_TIMEOUT = timedelta(hours=2)  # Other ranks block while rank 0 runs validation.


@dataclass(frozen=True)
class Process:
    rank: int
    world_size: int
    device: torch.device

    @property
    def is_main_process(self) -> bool:
        """Whether this is rank 0, which alone uses the run directory, so that machines need not share it."""
        return self.rank == 0

    def broadcast_object(self, value: Any) -> Any:
        """Return rank 0's `value` in every process."""
        if self.world_size > 1:
            distributed.broadcast_object_list(values := [value])
            return values[0]
        return value


@contextmanager
def open_process_group() -> Iterator[Process]:
    """Select this process's device and, under torchrun, join the process group."""
    has_gpu = torch.cuda.is_available()
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if has_gpu else "cpu")
    if not distributed.is_torchelastic_launched():
        yield Process(0, 1, device)
        return
    if has_gpu:
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if has_gpu else "gloo", timeout=PROCESS_GROUP_TIMEOUT)
    try:
        yield Process(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
