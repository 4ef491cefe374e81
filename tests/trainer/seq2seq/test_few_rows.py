"""The kernels for a few rows, and gradients left as factors, against whole products in float64."""

import itertools
import math

import pytest
import torch

from trainer.seq2seq.gradients import Factors
from trainer.seq2seq.kernels import few_rows
from trainer.seq2seq.optimizer import Optimizer, coefficients
from trainer.seq2seq.settings import Settings

SIZES = [1, 2, 3, 4, 5, 6, 7, 9, 37]  # every remainder of four, and past a vector's width


@pytest.fixture
def normal():
    generator = torch.Generator().manual_seed(0)
    return lambda *shape: torch.randn(shape, generator=generator)


@pytest.mark.parametrize("is_transposed", [False, True])
def test_products_of_every_shape(normal, is_transposed):
    for rows, inner, outputs in itertools.product(range(9), SIZES, SIZES):
        a = normal(2, rows, inner + 1)[..., 1:]
        b = normal(2, outputs, inner).mT if is_transposed else normal(2, inner, outputs)
        torch.testing.assert_close(few_rows.product(a, b), (a.double() @ b.double()).float())


@pytest.mark.parametrize("name", ["adam", "adamw"])
@pytest.mark.parametrize("clip", [0, 3])
@pytest.mark.parametrize(("rows", "outputs", "inputs"), [(0, 3, 5), (1, 1, 1), (5, 6, 37), (14, 9, 4)])
def test_factors_give_the_update_of_their_product(normal, name, clip, rows, outputs, inputs):
    settings = Settings("cnn", optimizer=name, clip=clip, lr=0.05, warmup=5)
    ours = [normal(3, outputs, inputs), normal(3, 4), normal(3, outputs, inputs)]
    whole = [weight.double() for weight in ours]
    optimizer, reference = Optimizer(settings, ours), Optimizer(settings, whole)
    sizes = torch.tensor([10, 0.01, 1e-7])[:, None]  # clipped, not clipped, and as small as epsilon
    for done in range(10):
        grad, x = normal(3, rows, outputs) * sizes[..., None], normal(3, rows, inputs)
        along, bias = normal(3, outputs) * sizes, normal(3, 4) * sizes
        plain = grad.double().mT @ x.double()
        shifted = plain + along[..., None] * whole[2]
        excess = (shifted**2 - plain**2).sum((1, 2)).float()
        step = torch.tensor(coefficients(settings, done))
        norm = optimizer.step([Factors(grad, x), bias, Factors(grad, x, along, excess)], step)
        expected = reference.step([plain, bias.double(), shifted], step)
        torch.testing.assert_close(norm, expected.float(), rtol=1e-5, atol=0)
    for weight, expected in zip(ours, whole, strict=True):
        torch.testing.assert_close(weight, expected.float(), atol=5e-6, rtol=0)


def test_a_seed_that_diverges_shows_it_and_leaves_the_others_alone(normal):
    settings, start = Settings("lstm"), [normal(2, 6, 9), normal(2, 3)]
    factors, bias = Factors(normal(2, 3, 6), normal(2, 3, 9)), normal(2, 3)
    results = []
    for value in (1.0, math.nan):
        factors.grad[0], weights = value, [weight.clone() for weight in start]
        Optimizer(settings, weights).step([factors, bias], torch.tensor(coefficients(settings, 0)))
        results.append(weights[0])
    assert results[1][0].isnan().all()
    assert torch.equal(results[0][1], results[1][1])
