from math import exp, log

import pytest
import torch

from training.crpt import losses


def test_equation_1_by_hand():
    anchors = torch.tensor([[0.0, 0.0], [1.0, 1.0]])
    positives = torch.tensor([[0.3, 0.4], [1.0, 0.0]])  # at 0.5 and 1
    negatives = torch.tensor([[0.9, 1.2], [4.0, 5.0]])  # at 1.5, and at 5, which is past the margin
    first, second = 0.5**2 + 0.5 * (2 - 1.5) ** 2, 1**2 + 0
    assert losses.contrast(anchors, positives, negatives, 2.0, 0.5) == pytest.approx((first + second) / 2) == 0.6875
    assert losses.contrast(anchors, positives, negatives, 2.5, 1.0) == pytest.approx((0.25 + 1 + 1) / 2)


def test_equation_2_by_hand():
    assert losses.total(torch.tensor(3.0), torch.tensor(0.6875), 0.5) == pytest.approx(1.84375)
    assert losses.total(torch.tensor(3.0), torch.tensor(1.0), 0.25) == pytest.approx(1.5)


def test_a_negative_that_lies_on_its_anchor_gives_a_finite_gradient():
    z = torch.ones(1, 3, requires_grad=True)
    losses.contrast(z, z.detach(), z.detach(), 2.0, 0.5).backward()
    assert z.grad.isfinite().all()


def test_every_other_sentence_of_the_batch_is_a_negative_unless_it_is_a_copy():
    vectors = torch.tensor([[1.0, 0.0], [0.0, 2.0], [3.0, 0.0], [0.0, 1.0]])  # two anchors, then their positives
    assert losses.in_batch(vectors, 2, torch.arange(4), 2.0) == pytest.approx(-log(exp(2) / (exp(2) + 2)))
    same_anchors = torch.tensor([0, 0, 1, 2])
    assert losses.in_batch(vectors, 2, same_anchors, 2.0) == pytest.approx(-log(exp(2) / (exp(2) + 1)))


def test_rehearsal_sees_each_vectors_direction():
    assert losses.rehearsal(torch.tensor([[3.0, 0.0], [1.0, 0.0]]), torch.eye(2)) == pytest.approx(0.5)


def test_the_keep_term_sees_cosines_alone():
    base = torch.tensor([[1.0, 0.0], [0.0, 1.0]])
    assert losses.keep(torch.tensor([[0.0, 5.0], [2.0, 0.0]]), base) == 0
    assert losses.keep(torch.tensor([[1.0, 0.0], [1.0, 0.0]]), base) == pytest.approx(2 / 4)
