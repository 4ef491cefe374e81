"""Clipping and the update rule, for each seed apart, in two passes over the gradient."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from trainer.seq2seq.gradients import Factors
from trainer.seq2seq.settings import Settings

BETAS, EPSILON = (0.9, 0.999), 1e-8
WEIGHT_DECAY = 0.01  # of adamw


def rate(settings: Settings, done: int) -> float:
    """The learning rate after `done` updates: a linear rise, then an inverse square root."""
    if done < settings.warmup:
        return settings.initial_lr + (settings.lr - settings.initial_lr) * done / settings.warmup
    return settings.lr * math.sqrt(settings.warmup / done) if settings.warmup else settings.lr


def coefficients(settings: Settings, done: int) -> tuple[float, float]:
    """The next update's step size, and the share by which it shrinks the weights."""
    lr = rate(settings, done)
    if settings.optimizer == "sgd":
        return lr, 0.0
    # As in fairseq, the bias correction is all in the step size, and so does not scale epsilon.
    correction = math.sqrt(1 - BETAS[1] ** (done + 1)) / (1 - BETAS[0] ** (done + 1))
    return lr * correction, lr * WEIGHT_DECAY if settings.optimizer == "adamw" else 0.0


class Optimizer:
    def __init__(self, settings: Settings, parameters: Sequence[Tensor]) -> None:
        self.clip, self.is_adam = settings.clip, settings.optimizer != "sgd"
        self.weights = [parameter.detach().view(len(parameter), -1) for parameter in parameters]
        self.means = [torch.zeros_like(weight) for weight in self.weights if self.is_adam]
        self.squares = [torch.zeros_like(mean) for mean in self.means]

    def step(self, gradients: Sequence[Tensor | Factors], coefficients: Tensor) -> Tensor:
        """Update the weights, and return each seed's gradient norm before clipping. Only Adam takes factors."""
        whole = {
            i: g.reshape(len(g), -1).contiguous() for i, g in enumerate(gradients) if isinstance(g, Tensor)
        }
        factored = {i: g for i, g in enumerate(gradients) if isinstance(g, Factors)}
        norms = [torch.linalg.vector_norm(grad, dim=1) for grad in whole.values()]
        norm = torch.linalg.vector_norm(torch.stack(norms), dim=0)
        if factored:  # rounding can leave a sum that should be zero just below it
            norm = sum((factors.square() for factors in factored.values()), norm**2).clamp(min=0).sqrt()
        scale = torch.where(norm > (self.clip or math.inf), self.clip / (norm + 1e-6), 1.0)
        if not self.is_adam:
            for weight, grad in zip(self.weights, whole.values(), strict=True):
                weight.addcmul_(grad, (-coefficients[0] * scale)[:, None])
        elif norm.is_cuda:
            from trainer.seq2seq.kernels.adam import adam

            for tensors in zip(self.weights, whole.values(), self.means, self.squares, strict=True):
                adam(*tensors, scale, coefficients, BETAS, EPSILON)
        else:
            for i, factors in factored.items():
                from trainer.seq2seq.kernels import few_rows

                few_rows.adam(
                    self.weights[i],
                    factors,
                    self.means[i],
                    self.squares[i],
                    scale,
                    coefficients,
                    BETAS,
                    EPSILON,
                )
            if (scale != 1).any():
                whole = {i: grad * scale[:, None] for i, grad in whole.items()}
            self._adam(whole, *coefficients.tolist())
        return norm

    def _adam(self, grads: dict[int, Tensor], size: float, shrink: float) -> None:
        late = [torch.tensor(1e9)] * len(grads)  # a step so late that torch's own bias correction is 1
        weights, means, squares = (
            [own[i] for i in grads] for own in (self.weights, self.means, self.squares)
        )
        torch._fused_adamw_(
            weights,
            list(grads.values()),
            means,
            squares,
            [],
            late,
            lr=size,
            beta1=BETAS[0],
            beta2=BETAS[1],
            weight_decay=shrink / size if shrink else 0.0,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )
