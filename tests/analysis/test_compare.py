import numpy as np
import pandas as pd
import pytest

import actr_parse
from actr_parse.analysis import regression
from actr_parse.errors import InputError

KEYS = ["item", "zone", "word"]
VOCABULARY = ["the", "dog", "NA", "barked", "loudly,", "x<b>1.50", "at", "aardvarks", "null"]


@pytest.fixture(scope="module")
def study():
    """Thirty sentences. `cause` costs 20 ms at its word and 10 at the next; `echo` nothing."""
    random = np.random.default_rng(0)
    item, zone = np.divmod(np.arange(240), 8)
    words = pd.DataFrame(
        {"item": item + 1, "zone": zone + 1, "word": random.choice(VOCABULARY, 240)}
    )
    cause = pd.Series(random.normal(size=240))
    rt = 330 + 20 * cause + 10 * cause.groupby(item).shift(fill_value=0) + random.normal(0, 10, 240)
    return words.assign(rt=rt, cause=cause, echo=cause + random.normal(size=240))


@pytest.fixture
def files(study, tmp_path):
    keys = ["item", "zone", "word"]
    study[[*keys, "rt"]].to_csv(tmp_path / "means.csv", index=False)
    for name in ("cause", "echo"):
        table = study[keys].assign(depth=1, surprisal=study[name] + 10)
        table.sample(frac=1, random_state=0).to_csv(tmp_path / f"{name}.csv", index=False)
    random = np.random.default_rng(1)
    readers = [
        study[keys].assign(
            subject=f"secret{n}", rt=study["rt"] * random.lognormal(n / 30, 0.1, 240)
        )
        for n in range(8)
    ]
    pd.concat(readers).to_csv(tmp_path / "trials.csv", index=False)
    return tmp_path


def test_means_from_the_command_line(cli, files):
    out = files / "out"
    run = cli(
        "compare", files / "means.csv", "--predictors", files / "cause.csv", files / "echo.csv",
        "--out", out,
    )  # fmt: skip
    assert run.status == 0 and "baseline + echo" in run.out
    tests = pd.read_csv(out / "tests.csv").set_index(["predictor", "added_to"])
    assert tests.loc[("cause", "baseline + echo"), "permutation_p"] < 0.001
    assert tests.loc[("echo", "baseline + cause"), "permutation_p"] > 0.05
    assert pd.read_csv(out / "pairs.csv")["held_out_difference"].item() > 50
    estimates = pd.read_csv(out / "coefficients.csv").set_index(["model", "term"])["estimate"]
    found = estimates["baseline + cause"][["z(cause)", "z(lag(cause, 1))", "z(lag(cause, 2))"]]
    assert list(found) == pytest.approx([20, 9.5, 0], abs=2)
    assert (out / "figures/diamond.pdf").stat().st_size > 1000


def test_single_trials_get_mixed_models_and_an_exit_status(cli, files, monkeypatch):
    arguments = (
        "compare", files / "trials.csv", "--predictors", f"real={files / 'cause.csv'}:surprisal",
        "--control", files / "echo.csv", "--out", files / "out",
    )  # fmt: skip
    assert cli(*arguments).status == 0
    models = pd.read_csv(files / "out/models.csv")
    assert (
        "z(echo)" in models["formula"][0] and "z(real) +" in models["formula"][0].split("(1 +")[1]
    )
    assert pd.read_csv(files / "out/tests.csv")["p"].item() < 1e-4
    assert "secret" not in (files / "out/report.html").read_text()
    monkeypatch.setattr(regression, "MAX_ITERATIONS", 1)
    run = cli(*arguments)
    assert run.status == 3 and "did not converge" in run.err
    assert "Not every model converged" in (files / "out/not-converged/report.html").read_text()
    assert "Not every model converged" not in (files / "out/report.html").read_text()


def test_tables_names_and_own_formulas_in_python(study):
    result = actr_parse.compare(
        study[["item", "zone", "word", "rt"]],
        [study.drop(columns="rt"), "length"],
        formula="rt ~ word * cause",
        sentence_edges=False,
    )
    assert list(result.tests["predictor"]) == ["cause", "echo", "length"] * 2
    assert len(result.table) == 180
    html = result._repr_html_()
    assert "&lt;b&gt;1.50" in html and "<b>1.50" not in html


def test_words_without_a_value_leave_every_model(study):
    predictor = study[["item", "zone", "word", "cause"]].copy()
    predictor.loc[3, "cause"] = np.nan
    result = actr_parse.compare(study[["item", "zone", "word", "rt"]], {"mine": predictor})
    assert len(result.table) == 237
    assert "3 for which a variable has no value" in result.facts["Observations compared"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(index=10), "no row for item 2, zone 3, where the data has"),
        (lambda t: t.assign(zone=t["zone"] - 1), "line 3: item 1, zone 1 is .* seem shifted"),
        (
            lambda t: t.assign(word=t["word"].mask(t.index == 9, "dgo")),
            "line 11: item 2, zone 2 is 'dgo' here and .* 1 of 240 words",
        ),
        (lambda t: pd.concat([t, t[5:6]]), "line 242: .* repeats an earlier item and zone"),
        (lambda t: t.drop(columns="word"), "no column named 'word'"),
        (lambda t: t.assign(surprisal=-t["cause"].abs()), "line 2: .* log probabilities"),
        (lambda t: t.assign(cause=1), "is the same for every word"),
        (
            lambda t: t.assign(cause=t["cause"].astype(object).mask(t.index == 4, "high")),
            "line 6: 'cause' must be a number",
        ),
    ],
)
def test_predictors_that_do_not_line_up_are_refused(study, files, change, message):
    change(study[["item", "zone", "word", "cause"]]).to_csv(files / "bad.csv", index=False)
    with pytest.raises(InputError, match=message):
        actr_parse.compare(files / "means.csv", files / "bad.csv", out=files / "out")
    assert not (files / "out").exists()


@pytest.mark.parametrize(("measure", "preset"), [("first-pass", "d2"), ("go-past", "d3")])
def test_the_eye_tracking_presets_on_fixations(study, measure, preset):
    random = np.random.default_rng(2)
    fixations = pd.concat(
        study.assign(subject=n, duration=study["rt"] * random.lognormal(n / 20, 0.1, 240))
        for n in range(5)
    )[["subject", "item", "zone", "word", "duration"]]
    fixations["duration"] *= random.random(len(fixations)) > 0.2
    keys = study[["item", "zone", "word"]]
    result = actr_parse.compare(
        fixations,
        keys.assign(cause=study["cause"]),
        controls={"ngram": keys.assign(surprisal=random.normal(10, size=240))},
        formula=f"appendix-{preset}",
        measure=measure,
    )
    assert {"z(wdelta)", "z(cum(ngram))"} < set(result.coefficients["term"])
    assert result.converged and result.tests["p"].item() < 0.001


def test_a_missing_file_exits_2(cli, files):
    run = cli("compare", files / "means.csv", "--predictors", "absent.csv", "--out", files / "out")
    assert run.status == 2 and "absent.csv: no such file" in run.err


def test_table_4_on_the_first_two_stories(corpora):
    wordfreq = {"zipf": "frequency"}
    result = actr_parse.compare("natural-stories", wordfreq, formula="table-4", items="1,2")
    full = result.coefficients[result.coefficients["model"] == "baseline + zipf"].set_index("term")
    assert len(full) == 12  # the intercept, ten confounds and the predictor
    assert full.loc["z(zone)", "t"] < -3  # readers speed up
    assert 1200 < len(result.table) < 1500


BUILT_IN = ("frequency", "length", "rarity", "punctuated", "position", "ngram")


@pytest.mark.parametrize("place", ["data", "predictors"])
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_users_column_takes_the_place_of_a_built_in_variable(study, name, place):
    tables = {"data": study[[*KEYS, "rt"]], "predictors": study[[*KEYS, "echo"]]}
    own = study["cause"].round(3)
    tables[place] = tables[place].assign(**{name: own})
    result = actr_parse.compare(
        tables["data"], {"echo": tables["predictors"]}, formula=f"rt ~ {name}"
    )
    assert list(result.table[name]) == pytest.approx(list(own))
    assert name in result.facts["In place of built-in variables"]


def test_presets_and_names_of_predictors_mean_the_users_columns(study):
    data = study[[*KEYS, "rt", "echo"]].assign(frequency=study["cause"], length=study["echo"] ** 2)
    table = actr_parse.compare(data, ["frequency", "echo"]).table
    for name in ("frequency", "echo", "length"):
        assert np.corrcoef(table[f"z({name})"], data[name])[0, 1] == pytest.approx(1)
    labelled = actr_parse.compare(data.assign(length="long"), "echo").table
    assert np.corrcoef(labelled["z(length)"], data["word"].str.len())[0, 1] > 0.9


def test_two_columns_of_one_name_must_agree(study):
    data = study[[*KEYS, "rt"]].assign(length=study["cause"])
    predictor = study[[*KEYS, "echo"]].assign(length=study["cause"].round(9))
    assert len(actr_parse.compare(data, {"echo": predictor}).table) == 240
    with pytest.raises(InputError, match="different columns named 'length'"):
        actr_parse.compare(data, {"echo": predictor.assign(length=study["echo"])})


def test_a_regions_own_value_counts_once(study):
    data = study[[*KEYS, "rt"]].assign(word=study["word"] + " too", length=study["cause"])
    result = actr_parse.compare(data, "frequency", formula="rt ~ length")
    assert list(result.table["length"]) == pytest.approx(list(study["cause"]))


@pytest.mark.parametrize("clash", ["data", "predictor", "other"])
def test_no_file_of_the_users_is_replaced(files, clash, monkeypatch):
    monkeypatch.setattr(regression, "design_matrix", None)  # no model may be fitted
    paths = {
        "data": files / "means.csv",
        "predictor": files / "cause.csv",
        "other": files / "echo.csv",
    }
    paths[clash] = paths[clash].rename(files / "tests.csv")
    before = paths[clash].read_bytes()
    with pytest.raises(InputError, match=r"the input too|not an earlier output"):
        actr_parse.compare(paths["data"], f"x={paths['predictor']}:surprisal", out=files)
    assert paths[clash].read_bytes() == before


def test_the_encoding_is_that_of_every_file(study, tmp_path):
    accented = study.assign(word=study["word"].replace("dog", "café"))
    for name in ("rt", "cause"):
        accented[[*KEYS, name]].to_csv(tmp_path / f"{name}.csv", index=False, encoding="cp1252")
    result = actr_parse.compare(tmp_path / "rt.csv", tmp_path / "cause.csv", encoding="cp1252")
    assert len(result.table) == 240


def test_too_few_words_to_test_anything_are_said_to_be_so(capsys):
    words = pd.DataFrame({"item": 1, "zone": [1, 2, 3], "word": ["Bees", "like", "clover."]})
    trials = pd.concat(words.assign(subject=n, rt=[200 + 40 * n, 220, 250 + n]) for n in (0, 1))
    assert actr_parse.compare(trials, "frequency").tests["df"].item() == 0
    assert "the other terms determine frequency" in capsys.readouterr().err
