"""`Trainer`: a network with its optimisers and the moving average of its weights."""

import copy
import math
from collections.abc import Sequence

import torch
from torch import Tensor, distributed

from planspot.core import PlanspotError
from planspot.models import Settings
from planspot.models.network import Network
from planspot.training.optimiser import compute_rate_factor, make_optimisers, supports_bfloat16


def _select_compute_dtype(network: Network, settings: Settings, device: torch.device) -> torch.dtype:
    if settings.precision != "auto":
        return getattr(torch, settings.precision)
    # A CPU compiles its bfloat16 kernels once per tensor shape.
    is_faster = supports_bfloat16(device) and (device.type == "cuda" or network.HAS_STATIC_SHAPES)
    return torch.bfloat16 if is_faster else torch.float32


class Trainer:
    def __init__(self, network: Network, settings: Settings, device: torch.device) -> None:
        self.settings, self.device, self.network = settings, device, network.to(device)
        self.average = copy.deepcopy(self.network).requires_grad_(False).eval()
        # Passes run on a lower-precision copy, while small updates accumulate in the float32 weights.
        self.working = copy.deepcopy(self.network).to(_select_compute_dtype(network, settings, device)).train()
        self.optimisers = make_optimisers(self.network, settings)
        self.loss_weights = network.get_loss_weights(settings)

    def run_step(self, batch: Sequence, step: int) -> dict[str, float]:
        """Take one optimiser step on this process's part of a batch. Return the whole batch's mean losses."""
        weights, working = tuple(self.network.parameters()), tuple(self.working.parameters())
        with torch.no_grad():
            for target, weight in zip(working, weights, strict=True):
                target.copy_(weight)
        self.working.zero_grad()
        totals: dict[str, Tensor] = {}
        for fraction, parts in self.working.compute_losses(batch, self.settings):
            torch.stack([fraction * self.loss_weights[name] * part for name, part in parts.items()]).sum().backward()
            totals |= {name: totals.get(name, 0) + fraction * part.detach().float() for name, part in parts.items()}
        gradients = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in working]).float()
        means = torch.stack(list(totals.values()))
        if distributed.is_initialized():
            for shared in (gradients, means):
                distributed.all_reduce(shared.div_(distributed.get_world_size()))
        norm = gradients.square().sum().sqrt()  # Tensor.norm() loses precision over millions of terms.
        gradients *= (self.settings.clip / (norm + 1e-6)).clamp(max=1)
        for weight, gradient in zip(weights, gradients.split([p.numel() for p in weights]), strict=True):
            weight.grad = gradient.view_as(weight)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.get_rate(step)
            optimiser.step()
        with torch.no_grad():
            fraction = 1 / min(step / 8 + 1, self.settings.average_steps)
            for target, weight in zip(self.average.parameters(), weights, strict=True):
                target.lerp_(weight, fraction)
        # The only wait for the device, after all of the step's work is queued.
        *losses, gradient_norm = torch.cat([means, norm[None]]).tolist()
        if not math.isfinite(gradient_norm):
            raise PlanspotError(f"training diverged at step {step + 1}; start a new run with a lower rate")
        return dict(zip(totals, losses, strict=True))

    def get_rate(self, step: int) -> float:
        return self.settings.rate * compute_rate_factor(step / self.settings.steps, self.settings.schedule)

    def get_state(self) -> dict[str, Tensor]:
        """Return the weights, their average and the optimiser state, as stored in a checkpoint."""
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {f"average/{name}": value for name, value in self.average.state_dict().items()}
        for optimiser_index, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{optimiser_index}/{index}/{name}": value for name, value in state.items()}
        return tensors

    def load_state(self, tensors: dict[str, Tensor]) -> None:
        """Restore the state that `get_state` returned."""

        def select_by_prefix(prefix: str) -> dict[str, Tensor]:
            return {key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)}

        self.network.load_state_dict(select_by_prefix("network/"))
        self.working.load_state_dict(select_by_prefix("network/"))
        self.average.load_state_dict(select_by_prefix("average/"))
        for optimiser_index, optimiser in enumerate(self.optimisers):
            state: dict[int, dict[str, Tensor]] = {}
            for key, value in select_by_prefix(f"optimiser{optimiser_index}/").items():
                index, name = key.split("/")
                state.setdefault(int(index), {})[name] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
