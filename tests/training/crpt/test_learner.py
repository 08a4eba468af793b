from random import Random

import numpy as np
import pytest
import torch
from transformers import (
    AutoModel,
    AutoModelForMaskedLM,
    BertForPreTraining,
    DistilBertConfig,
    DistilBertForMaskedLM,
)

from benchmarks.pretraining import plain_loss
from tests import tiny, wards
from training.crpt.corpus.arrays import Sentence
from training.crpt.corpus.triplets import Triplet
from training.crpt.heads import next_sentence_head, word_head
from training.crpt.learner import Learner
from training.crpt.probes import Outcomes, Pool, correlations, score_pools
from training.crpt.recipe import Recipe


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    return tiny.bert(tmp_path_factory.mktemp("models"), BertForPreTraining)


@pytest.fixture(scope="module")
def triplets():
    random = Random(0)
    sentences = [Sentence(tiny.filler(random.randint(2, 40), seed)) for seed in range(60)]
    return [Triplet(*sentences[at : at + 3], "patient", 10 * at) for at in range(0, 60, 3)]


def learner_of(base, **changes):
    return Learner(Recipe(**wards.settings(base, **changes))).eval()


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_the_fast_path_gives_the_loss_and_gradient_of_a_padded_pass_over_every_position(pretrained, triplets, pooling):
    learner = learner_of(pretrained, model={"pooling": pooling})
    fast, plain = learner(triplets)["loss"], plain_loss(learner, triplets)
    assert fast.item() == pytest.approx(plain.item(), rel=1e-5)
    weight = learner.encoder.get_input_embeddings().weight
    assert torch.allclose(*(torch.autograd.grad(loss, weight)[0] for loss in (fast, plain)), atol=1e-5)


def test_the_heads_are_the_bases_own(pretrained, base, tmp_path):
    DistilBertForMaskedLM(DistilBertConfig(vocab_size=30, dim=8, n_layers=1, n_heads=2, hidden_dim=8)).save_pretrained(
        tmp_path
    )
    ids = torch.tensor([[2, 9, 4, 11, 3]])
    for folder in (tmp_path, pretrained):
        encoder = AutoModel.from_pretrained(folder)
        head, trained = word_head(folder, encoder)
        states = encoder(ids).last_hidden_state
        assert trained and head[-1].weight is encoder.get_input_embeddings().weight
        assert torch.allclose(head(states), AutoModelForMaskedLM.from_pretrained(folder)(ids).logits, atol=1e-5)
    expected = BertForPreTraining.from_pretrained(pretrained)(ids).seq_relationship_logits
    assert torch.allclose(next_sentence_head(pretrained, encoder)(states[:, 0]), expected, atol=1e-5)
    assert not word_head(base, AutoModel.from_pretrained(base))[1]


@pytest.mark.parametrize(
    ("loss", "term"), [({"objective": "next_sentence"}, "next_sentence"), ({"in_batch": True}, "contrast")]
)
def test_the_total_is_equation_2_whatever_the_sentence_loss(pretrained, triplets, loss, term):
    figures = learner_of(pretrained, loss=loss | {"mlm_weight": 0.25})(triplets)
    assert figures["loss"].item() == pytest.approx((0.25 * figures["mlm"] + 0.75 * figures[term]).item())


def test_a_batch_with_nothing_masked_has_a_finite_loss(pretrained, triplets):
    figures = learner_of(pretrained, loss={"mask_rate": 0})(triplets)
    assert figures["mlm"] == 0 and figures["loss"].isfinite()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_gives_the_cpus_loss_in_mixed_precision(pretrained, triplets):
    learner = learner_of(pretrained, loss={"in_batch": True, "keep": 1}, model={"adapter_rank": 2})
    expected = learner(triplets)["loss"].item()
    with torch.autocast("cuda"):
        loss = learner.cuda()(triplets)["loss"]
    loss.backward()
    assert loss.item() == pytest.approx(expected, rel=0.05)


def on_a_circle(texts):
    angles = np.radians([float(text) for text in texts])
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def test_the_probes_by_hand():
    # Every anchor is at 0 degrees, so the next sentences at 1 to 10 are among the ten nearest, and 11 to 20 are not.
    pool = Pool(["0"] * 20, [str(n) for n in range(1, 21)], {"section": {0: "5", 9: "5"}, "type": {}}, list(range(20)))
    outcomes = score_pools(on_a_circle, [pool])
    assert {name: found.hits for name, found in outcomes.items()} == {
        "R@10": [1] * 10 + [0] * 10,
        "beats another section": [1, 0],
    }
    assert not any(score_pools(lambda texts: np.ones((len(texts), 2)), [pool])["R@10"].hits)  # a collapsed encoder
    assert correlations(on_a_circle, ["0"] * 3, ["0", "60", "90"], [4, 2, 0])[0] == pytest.approx(1)


def test_intervals_resample_patients_and_not_sentences():
    hits = [1.0] * 50 + [0.0] * 50
    assert (
        Outcomes(hits, [1] * 50 + [2] * 50).resampled().std() > 5 * Outcomes(hits, list(range(100))).resampled().std()
    )
