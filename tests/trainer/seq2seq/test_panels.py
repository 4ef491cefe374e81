"""The kernels that skip dropped units, against torch's whole products. They run on any processor."""

import math

import pytest
import torch

from trainer.seq2seq import products
from trainer.seq2seq.data import Vocabularies
from trainer.seq2seq.device import arithmetic
from trainer.seq2seq.randomness import Dropout
from trainer.seq2seq.settings import Settings, resolve
from trainer.seq2seq.stack import Stack

ROWS = [16, 17, 18, 19, 20, 21, 63, 64, 65, 257]  # every remainder of six, and either side of a panel's end
SHAPES = [(256, 256), (512, 256), (256, 768)]


@pytest.fixture
def panels():
    from trainer.seq2seq.kernels import panels

    return panels


@pytest.fixture
def whole():
    """Small whole numbers, whose sums are exact in any order. Rows are further apart than they are long."""
    generator = torch.Generator().manual_seed(0)
    return lambda *shape: torch.randint(-2, 3, (2, *shape[:-1], shape[-1] + 1), generator=generator).float()[
        ..., 1:
    ]


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(("inner", "outputs"), SHAPES)
def test_products_and_weight_gradients(panels, whole, is_sparse, inner, outputs):
    weight, along = whole(outputs, inner), whole(outputs, 1)
    for rows in ROWS:
        x, grad, start = whole(rows, inner), whole(rows, outputs), whole(rows + 2, outputs)
        x[:, 1], x[:, 2] = 0, 1  # a row with nothing kept, and one with everything
        expected = start.clone()
        expected[:, 1:-1] += x @ weight.mT
        for b in (weight.mT, weight.mT.contiguous()):
            out = start.clone()
            panels.add_product(x, b, out[:, 1:-1], is_sparse)
            assert torch.equal(out, expected)
        assert torch.equal(panels.outer(grad, x, None, is_sparse), grad.mT @ x)
        assert torch.equal(panels.outer(grad, x, (weight, along), is_sparse), grad.mT @ x + along * weight)


@pytest.mark.parametrize(("inner", "outputs"), SHAPES)
def test_results_that_are_not_wanted_are_left_alone(panels, whole, inner, outputs):
    b = whole(inner, outputs)
    for rows in ROWS:
        a, mask, start = whole(rows, inner), whole(rows, outputs), whole(rows, outputs)
        mask[:, 0], mask[:, 1] = 0, 2
        assert torch.equal(panels.add_where(a, b, start.clone(), mask), start + (a @ b) * (mask != 0))


def test_a_seed_that_diverges_shows_it_and_leaves_the_others_alone(panels, whole):
    x, weight, grad = whole(20, 256), whole(256, 256), whole(20, 256)
    x[0], grad[0] = math.nan, math.inf
    for is_sparse in (False, True):
        y = panels.add_product(x, weight, torch.zeros_like(x), is_sparse)
        d_weight = panels.outer(grad, x, None, is_sparse)
        assert y[0].isnan().all() and d_weight[0].isnan().all()
        assert torch.equal(y[1], x[1] @ weight[1]) and torch.equal(d_weight[1], grad[1].T @ x[1])


def test_shapes_that_would_overrun_memory_are_refused(panels, whole):
    for inner, outputs in [(200, 256), (256, 200)]:
        with pytest.raises(AssertionError):
            panels.add_product(whole(16, inner), whole(inner, outputs), whole(16, outputs), True)
    with pytest.raises(AssertionError):
        panels.outer(whole(15, 256), whole(15, 256), None, True)


def gradients(settings, dtype):
    """Of two seeds, on sentences of many lengths, so that positions have from 40 rows down to a few."""
    pairs = [(" ".join(map(str, range(i % 5 + 1))), " ".join(map(str, range(i % 7, 7)))) for i in range(40)]
    cpu = torch.device("cpu")
    with arithmetic(settings, cpu):
        stack = Stack(settings, [1, 2], pairs, Vocabularies.of(pairs), cpu)
        if settings.learner == "cnn":  # a unit that is kept but happens to be zero still has a gradient
            stack.model.source.project.gain.data[:, :100] = 0
        drop = Dropout(torch.tensor([3, 4]), settings.dropout)
        loss = stack.model.to(dtype).surprisals(stack.corpus.span(), drop).sum() / len(pairs)
        return [loss, *torch.autograd.grad(loss, stack.parameters)]


@pytest.mark.parametrize("dropout", [0.1, 0.5])
@pytest.mark.parametrize("learner", ["lstm", "lstm-attention", "cnn"])
def test_wide_learners_have_the_gradients_of_whole_products(panels, monkeypatch, learner, dropout):
    monkeypatch.setattr(products, "_PREFERS_ONEDNN", True)
    monkeypatch.setattr(products, "_WORTH_ONEDNN", math.inf)
    skipped, add_where = [], panels.add_where
    monkeypatch.setattr(panels, "add_where", lambda *given: skipped.append(1) or add_where(*given))
    settings = Settings(**resolve({"learner": learner, "hidden": 256, "layers": 2, "dropout": dropout}))
    for ours, expected in zip(*(gradients(settings, d) for d in (torch.float32, torch.float64)), strict=True):
        assert (ours - expected).norm() <= 1e-5 * expected.norm() + 1e-7
    assert bool(skipped) == (dropout == 0.5)
