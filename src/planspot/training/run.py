"""The training loop, from a job to a model file."""

import multiprocessing
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import torch
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter

from planspot.core import PlanspotError
from planspot.models import MODEL_FILE_NAME
from planspot.models.network import Network
from planspot.training.checkpoint import Progress, has_checkpoint, load_checkpoint, save_checkpoint
from planspot.training.distributed import Process, open_process_group
from planspot.training.job import Job
from planspot.training.trainer import Trainer
from planspot.training.transfer import initialise_network
from planspot.training.validation import fit_symbol_model, run_validation

CHECKPOINT_INTERVAL_SECONDS = 600  # Checkpoint interval between validations.
LOG_DIRECTORY = "tensorboard"
PREFETCHED_BATCHES = 6  # Per worker, to even out the time that generating a plan takes.


class _Batches(Dataset):
    def __init__(self, job: Job, process: Process) -> None:
        self.sampler, self.process = job.make_sampler(), process

    def __getitem__(self, step: int) -> list:
        return self.sampler.sample_batch(step, self.process.rank, self.process.world_size)


def _load_batches(job: Job, network: Network, start_step: int, process: Process, workers: int) -> Iterable[list]:
    """Return the batches from `start_step` on. Workers are forked, so that they share the plans in memory."""
    if workers and "fork" not in multiprocessing.get_all_start_methods():
        raise PlanspotError("`workers` needs Linux or macOS")
    is_cuda = process.device.type == "cuda"
    if is_cuda and workers:
        # The default passes each tensor's file descriptor through a thread that waits for the busy worker's GIL.
        torch.multiprocessing.set_sharing_strategy("file_system")
    return DataLoader(
        _Batches(job, process),
        batch_size=None,
        sampler=range(start_step, job.settings.steps),
        num_workers=workers,
        collate_fn=network.get_collate_function(),
        pin_memory=is_cuda,
        prefetch_factor=PREFETCHED_BATCHES if workers else None,
        multiprocessing_context="fork" if workers else None,
    )


def train(job: Job, run: Path, workers: int = 0, on_step: Callable[[Progress], None] = lambda progress: None) -> Path:
    """Train, or resume the run in the directory `run`.

    Args:
        job: The data and settings.
        run: The directory for the model, the checkpoint and TensorBoard logs.
        workers: The number of additional processes that prepare batches.
        on_step: Called after each step; under torchrun, only in rank 0.

    Returns:
        The path of the model file: the model with the best validation PQ, or without validation plans the last.

    Raises:
        PlanspotError: `run` contains another job's output, or training diverged.
    """
    settings = job.settings
    with open_process_group() as process:
        if settings.windows % process.world_size:
            raise PlanspotError(f"a batch of {settings.windows} does not divide among {process.world_size} processes")
        tensors, progress = process.broadcast_object(
            load_checkpoint(run, job.record) if process.is_main_process else None
        )
        trainer = Trainer(initialise_network(settings, job.taxonomy, job.base, bool(tensors)), settings, process.device)
        if tensors:
            trainer.load_state(tensors)
        del tensors
        batches = _load_batches(job, trainer.network, progress.step, process, workers)
        if process.is_main_process:
            _run_main_process(trainer, batches, job, progress, run, on_step)
        else:
            for step, batch in enumerate(batches, progress.step):
                trainer.run_step(batch, step)
    if process.is_main_process and job.plans.validation:
        fit_symbol_model(run / MODEL_FILE_NAME, job)
    return run / MODEL_FILE_NAME


def _run_main_process(
    trainer: Trainer,
    batches: Iterable[list],
    job: Job,
    progress: Progress,
    run: Path,
    on_step: Callable[[Progress], None],
) -> None:
    """Train like every other process, and also validate, log and save checkpoints."""
    saved_at = time.monotonic()
    # purge_step discards what a killed run logged after its checkpoint.
    with closing(SummaryWriter(str(run / LOG_DIRECTORY), purge_step=progress.step + 1, flush_secs=20)) as writer:
        for batch in batches:
            losses, rate = trainer.run_step(batch, progress.step), trainer.get_rate(progress.step)
            progress.step += 1
            progress.losses.append(losses)
            scalars = {f"loss/{name}": value for name, value in losses.items()} | {"rate": rate}
            is_check = progress.step % job.settings.check_every == 0 or progress.step == job.settings.steps
            if is_check:
                if not has_checkpoint(run):  # A model without a checkpoint would look like another run's.
                    save_checkpoint(run, {}, Progress(), job.record)
                run_validation(trainer.average, job, progress, run / MODEL_FILE_NAME)
                scalars |= {
                    f"validation/{name}": progress.checks[-1][name] for name in ("pq", "wf1") if job.plans.validation
                }
            for name, value in scalars.items():
                writer.add_scalar(name, value, progress.step)
            if is_check or time.monotonic() - saved_at > CHECKPOINT_INTERVAL_SECONDS:
                writer.flush()
                save_checkpoint(run, trainer.get_state(), progress, job.record)
                saved_at = time.monotonic()
            on_step(progress)
