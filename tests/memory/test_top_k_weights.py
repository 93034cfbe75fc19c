import numpy as np
import pytest

from actr_parse.memory.table import make_table
from actr_parse.memory.top_k_weights import Attention, Evidence, fit_attention, learn_attention


def test_weights_and_noise_are_recovered_from_retrievals_that_they_made():
    random, steps, rivals = np.random.default_rng(0), 12_000, 6
    weights, noise = np.array([0.3, 0.1, 0.0]), 1.6
    matches = random.random((steps, rivals, 3)) < 0.4
    log_fans, base = random.uniform(1, 12, (steps, 3)), random.normal(0, 2, (steps, rivals))
    activation = base + (matches * (weights * (20 - log_fans))[:, None]).sum(axis=2)
    winners = (activation / noise + random.gumbel(size=activation.shape)).argmax(axis=1)
    evidence = Evidence(
        starts=np.arange(steps + 1) * rivals,
        log_fans=log_fans,
        matches=(matches @ [1, 2, 4]).ravel(),
        base=base.ravel(),
        sizes=np.ones(steps * rivals),
        correct=(np.arange(rivals) == winners[:, None]).ravel(),
    )
    found = fit_attention(evidence, Attention(np.full(3, 0.2), 1.0))
    assert found.weights == pytest.approx(weights, abs=0.02)
    assert found.noise == pytest.approx(noise, rel=0.06)


def test_a_cue_that_only_names_its_own_sentence_gains_nothing():
    random = np.random.default_rng(0)
    sentences, telling = np.arange(900) // 3, random.integers(1, 4, 900)
    outcomes = np.where(random.random(900) < 0.9, telling, random.integers(1, 4, 900))
    # The last cue is unique to its step: perfect in memory, and useless once that is left out.
    values = np.column_stack([telling, random.integers(1, 4, 900), np.arange(900) + 4])
    table = make_table(
        ["telling", "idle", "unique"], values, outcomes, list("-abc"),
        words=900, sources=sentences, weights=0.1,
    )  # fmt: skip
    learned = learn_attention(table, values, outcomes, sentences, voters=900, rounds=1)
    telling_weight, idle_weight, unique_weight = learned.weights
    assert telling_weight > 5 * idle_weight
    assert unique_weight < 0.11
