import numpy as np
import pytest

from actr_parse.memory import activation as act


@pytest.mark.parametrize("uses", [1, 2, 7, 1000, 250_000])
@pytest.mark.parametrize("decay", [0.2, 0.5, 1.0])
def test_closed_form_base_level_equals_the_sum_over_uses(uses, decay):
    ages_s = np.arange(1, uses + 1) * 15 * 365 * 24 * 3600 / uses
    expected = np.log(np.sum(ages_s**-decay))
    assert act.base_level(uses / 112.5e6, decay) == pytest.approx(expected, abs=1e-8)


def test_whatever_is_in_memory_was_used_once():
    assert act.base_level(0.0) == pytest.approx(-0.5 * np.log(act.LIFETIME_S))


def test_equations_on_hand_worked_figures():
    assert act.associative_strength(np.e**2) == pytest.approx(18)
    assert act.retrieval_time(np.log(4.0), 0.2, 0.5) == pytest.approx(0.1)
    assert act.lexical_scale(np.array(98.0), np.array(-2.0), 10) == pytest.approx(8)
    assert act.boltzmann_shares(np.array([900 + 2 * np.log(3), 900]), 2) == pytest.approx(
        [0.75, 0.25]
    )
