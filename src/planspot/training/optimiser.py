"""Learning-rate schedules and optimisers: AdamW as in the papers, or Muon for the hidden matrices."""

import math
import re

import torch
from torch import Tensor, nn

from planspot.models import Settings

WARM_UP, COOL_DOWN = 0.02, 0.6  # Fractions of the run.
COSINE_FLOOR = 0.005
MUON_MOMENTUM = 0.95
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 5
NOT_HIDDEN = re.compile(r"head\.(classes|kinds|stroke_classes|guides|starts|places)\.")


def compute_rate_factor(progress: float, schedule: str) -> float:
    """Return the learning rate relative to its peak, at `progress` from 0 to 1."""
    if schedule == "cosine":
        decay_progress = max(progress - WARM_UP, 0) / (1 - WARM_UP)
        return COSINE_FLOOR + (1 - COSINE_FLOOR) * (1 + math.cos(math.pi * decay_progress)) / 2
    return min(progress / WARM_UP + 0.02, 1, (1 - progress) / COOL_DOWN + 0.01)


def make_optimisers(network: nn.Module, settings: Settings) -> list[torch.optim.Optimizer]:
    """Return the optimisers that together cover all parameters of `network`."""
    if settings.optimiser == "adamw":
        return [torch.optim.AdamW(network.parameters(), settings.rate, weight_decay=settings.decay, fused=True)]
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, parameter in network.named_parameters():
        is_wide = parameter.ndim > 1 and min(parameter.flatten(1).shape) >= 16
        (hidden if is_wide and not NOT_HIDDEN.match(name) else rest).append(parameter)
    adam = torch.optim.AdamW(rest, settings.rate, betas=(0.9, 0.98), weight_decay=0, fused=True)
    dtype = torch.bfloat16 if supports_bfloat16(rest[0].device) else torch.float32
    return [Muon(hidden, settings.rate, settings.decay, dtype), adam] if hidden else [adam]


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024): Nesterov momentum whose update is orthogonalised, scaled to AdamW's RMS.

    The algorithm and the state are those of `torch.optim.Muon` with `adjust_lr_fn="match_rms_adamw"`. That class
    takes only matrices and always orthogonalises in bfloat16, which dominates a step on a CPU that emulates it.

    Args:
        weights: Parameters of two or more dimensions. A convolution is treated as a matrix with one row per filter.
        rate: The learning rate.
        decay: The decoupled weight decay.
        dtype: The precision of the orthogonalisation.
    """

    def __init__(self, weights: list[nn.Parameter], rate: float, decay: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": rate, "weight_decay": decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        # Matrices of one shape are orthogonalised together, since small kernels leave a GPU idle.
        by_shape: dict[torch.Size, list[Tensor]] = {}
        for weight in group["params"]:
            by_shape.setdefault(weight.shape, []).append(weight)
        for weights in by_shape.values():
            gradients = torch.stack([weight.grad.flatten(1) for weight in weights])  # type: ignore[union-attr]
            previous = [self.state[weight].get("momentum_buffer") for weight in weights]
            momenta = torch.zeros_like(gradients) if previous[0] is None else torch.stack(previous)
            momenta.lerp_(gradients, 1 - MUON_MOMENTUM)
            updates = _orthogonalise_matrices(gradients.lerp_(momenta, MUON_MOMENTUM).to(self.dtype))
            scale = 0.2 * math.sqrt(max(updates.shape[1:]))
            for weight, momentum, update in zip(weights, momenta, updates, strict=True):
                self.state[weight]["momentum_buffer"] = momentum
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * scale)


def _orthogonalise_matrices(matrices: Tensor) -> Tensor:
    """Move the singular values of each matrix close to 1 with a quintic Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise_matrices(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices


def supports_bfloat16(device: torch.device) -> bool:
    """Return whether `device` has bfloat16 instructions. Emulation is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
