from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse import garden_path, load_model, read
from actr_parse.analysis.garden_path import PAPER_PAIRS, effect_ms, load_items
from actr_parse.errors import InputError
from actr_parse.memory.store import load_memory

ITEMS = """\
pair,condition,sentence,critical,construction
1,ambiguous,As he ate the soup went cold.,6,NP/Z
2,Control,"We knew that the plan was bad, sadly.",6,NP/S
1,control,"As he ate, the soup went cold.",6,
2,ambiguous,"We knew the plan was bad, sadly.",5,NP/S
"""


@pytest.fixture
def items(tmp_path):
    path = tmp_path / "items.csv"
    path.write_text(ITEMS)
    return path


def test_the_papers_critical_words():
    loaded = load_items(PAPER_PAIRS)
    for condition in ("ambiguous", "control"):
        critical = loaded.design.text.words["word"][loaded.pairs[condition]]
        assert critical.tolist() == ["fell.", "fell", "are", "bit"]


def test_three_of_the_papers_pairs_lose_activation():
    assert (garden_path(model="paper").effects["activation_drop"] > 0).sum() >= 3


def test_effects_are_differences_between_sentences_read_alone(items):
    effects = garden_path(items, "paper").effects
    sentences = pd.read_csv(items)["sentence"]
    ms = [read(sentence, "paper")["predicted_ms"].to_numpy() for sentence in sentences]
    wanted = [ms[0][5:].sum() - ms[2][5:].sum(), ms[3][4:7].sum() - ms[1][5:8].sum()]
    assert effects["effect_ms"].tolist() == pytest.approx(wanted, abs=0.01)
    assert effects["construction"].tolist() == ["NP/Z", "NP/S"]
    assert effects["region_words"].tolist() == [2, 3]
    parts = effects.loc[:, "effect_ms":].filter(like="_ms").drop(columns="effect_ms")
    assert parts.sum(axis=1).tolist() == pytest.approx(wanted, abs=0.05)


def test_a_users_column_of_times_is_not_a_process(items):
    table = pd.read_csv(items).assign(norming_ms=[1, 2, 3, 4])
    assert "norming_ms" not in garden_path(table, "paper").effects


def test_posterior_draws_give_intervals(items):
    memory = {"name": "paper", "sha256": load_memory("paper").sha256}
    model = load_model("paper").as_fitted({"memory": memory, "converged": True})
    factors = np.linspace(0, 2 * model.values()["latency_factor"], 41)
    draws = pd.DataFrame({"latency_factor": factors})
    effects = garden_path(items, replace(model, draws=draws)).effects
    # Retrieval time is proportional to F, so the bounds are 0.05 and 1.95 times the effect.
    middle = (effects["low_ms"] + effects["high_ms"]) / 2
    assert middle.tolist() == pytest.approx(effects["effect_ms"].tolist(), abs=0.01)
    width = effects["high_ms"] - effects["low_ms"]
    assert width.tolist() == pytest.approx((1.9 * effects["effect_ms"].abs()).tolist(), abs=0.02)


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 4), min_size=1, max_size=3), st.randoms())
def test_effects_equal_a_plain_loop_in_any_row_order(shapes, random):
    rows = [
        (pair, condition, " ".join(["w"] * (before + 1 + after)), before + 1)
        for pair, shape in enumerate(shapes)
        for condition, before, after in [("ambiguous", *shape[:2]), ("control", *shape[2:])]
    ]
    random.shuffle(rows)
    loaded = load_items(pd.DataFrame(rows, columns=["pair", "condition", "sentence", "critical"]))
    words = loaded.design.text.words.assign(
        offset=loaded.design.places, ms=lambda table: np.sqrt(table.index)
    )
    for pair, effect in zip(
        loaded.pairs["pair"], effect_ms(words["ms"], loaded.pairs), strict=True
    ):
        reach = min(2, shapes[pair][1], shapes[pair][3])
        region = words[(words["pair"] == pair) & words["offset"].between(0, reach)]
        sums = region.groupby("condition")["ms"].sum()
        assert effect == pytest.approx(sums["ambiguous"] - sums["control"])


def test_constructions_may_reuse_pair_names():
    loaded = load_items(PAPER_PAIRS.assign(pair=1))
    assert loaded.pairs["construction"].tolist() == PAPER_PAIRS["construction"][::2].tolist()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("critical", "target", "no column named 'critical'"),
        ("Control", "plain", "line 3: the condition must be"),
        ("cold.,6", "cold.,8", "line 2: 'critical' is '8', but the sentence has 7 words"),
        ("cold.,6", "cold.,0", "line 2: .* Count from 1"),
        ("cold.,6", "cold.,went", "line 2: 'critical' must be a whole number"),
        ("1,control", "3,control", "line 2: the pair '1' needs both"),
        ("1,control", "1,ambiguous", "line 4: the pair '1' has this condition twice"),
        ('cold.",6,', 'cold.",6,MV/RR', "the pair '1' has two constructions"),
        ("As he ate the soup went cold.", "", "line 2: the sentence is empty"),
    ],
)
def test_bad_items_are_located(items, old, new, message):
    items.write_text(ITEMS.replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_items(items)


def test_a_miscounted_critical_word_is_pointed_out(items, capsys):
    load_items(items)
    assert capsys.readouterr().err == ""
    items.write_text(ITEMS.replace('sadly.",6', 'sadly.",5'))
    load_items(items)
    assert "pair 2 compares 'was' with 'plan'" in capsys.readouterr().err


def test_bad_items_leave_earlier_output_whole(cli, items, tmp_path):
    earlier = "pair,construction,activation_drop,effect_ms\n1,NP/Z,0.5,20\n"
    (tmp_path / "effects.csv").write_text(earlier)
    items.write_text("")
    result = cli("garden-path", items, "--out", tmp_path)
    assert (result.status, (tmp_path / "effects.csv").read_text()) == (2, earlier)
    assert "items.csv" in result.err
