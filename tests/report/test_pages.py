import warnings
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from actr_parse import garden_path, read
from actr_parse.commands.demo import relative_clause_means
from actr_parse.data.times import load_times
from actr_parse.report.comparison import write_comparison_report
from actr_parse.report.garden_path import profile_figure, selection
from actr_parse.report.reading import split_figure, timeline_figure
from actr_parse.report.tree_layout import lay_out
from actr_parse.trees.node import Node

MARKUP = "<b>x</b>&amp;"
AWKWARD = pd.DataFrame(
    {
        "pair": MARKUP,
        "construction": r"$\oops{$",
        "condition": ["ambiguous", "control"],
        "sentence": [rf"As <i>he</i> paid{comma} $\frac$ 猫 fell down." for comma in ("", ",")],
        "critical": 6,
    }
)


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def assert_complete(folder, figures):
    """Each figure is in the page and in both files, and the page refers to nothing outside it."""
    found = elements((folder / "report.html").read_text(encoding="utf-8"))
    links = [value for _, own in found for name, value in own.items() if name in ("src", "href")]
    assert all(link.startswith(("data:image/png", "#")) for link in links)
    assert sum(tag == "img" for tag, _ in found) == len(list(folder.glob("figures/*.png")))
    for name in figures.split():
        assert (folder / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    result = garden_path(AWKWARD, "paper")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        result.save(folder)
    return result, folder


def test_the_garden_path_folder(awkward):
    _, folder = awkward
    assert_complete(folder, "activation time-by-process timeline parse-growth retrieved-chunks")
    words, effects = (pd.read_csv(folder / f"{name}.csv") for name in ("words", "effects"))
    assert words["word"].tolist() == " ".join(AWKWARD["sentence"]).split()
    ambiguous, control = words.loc[words["zone"] == 6, "activation"]
    assert effects["activation_drop"].item() == pytest.approx(control - ambiguous, abs=1e-3)


def test_a_notebook_shows_users_text_as_text(awkward):
    html = awkward[0]._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;&amp;amp;" in html
    assert not {"i", "html", "script"} & {tag for tag, _ in elements(html)}


def test_the_page_in_a_browser(awkward, browser):
    seen = browser(
        awkward[1] / "report.html",
        """
        const visible = q => [...document.querySelectorAll(q)].filter(e => e.checkVisibility());
        const words = () => visible(".sentences svg .newest").map(word => word.textContent);
        const before = words();
        visible(".words > label")[0].click();
        return {
            before, after: words(), refused, tables: visible(".cues").length,
            images: [...document.images].map(image => image.naturalWidth),
            overflow: document.documentElement.scrollWidth - innerWidth,
            pair: document.querySelector("td").textContent,
            italics: document.querySelectorAll("i").length,
        };
        """,
    )
    assert (seen["before"], seen["after"], seen["tables"]) == (["fell"], ["As"], 1)
    assert (seen["pair"], seen["italics"], seen["refused"]) == (MARKUP, 0, [])
    assert len(seen["images"]) >= 5 and min(seen["images"]) > 1000
    assert seen["overflow"] <= 0


def test_bars_stack_to_the_predicted_time():
    words = read("The cat that the dog saw ran.", "paper")
    (axes,) = split_figure(words, {"cat": (list(range(7)), None)}).axes
    tops = [bar.get_y() + bar.get_height() for bar in axes.containers[-1]]
    assert tops == pytest.approx(words["predicted_ms"].tolist(), abs=0.01)


def test_a_word_appears_on_the_timeline_as_the_last_key_press_ends(awkward):
    result, _ = awkward
    (axes,) = timeline_figure(result.words, result.events, [8, 9, 10]).axes
    keys = next(bars for bars in axes.containers if bars.get_label() == "key")
    onsets = [line.get_xdata()[0] for line in axes.lines if line.get_linestyle() == ":"]
    ends = [bar.get_x() + bar.get_width() for bar in keys]
    assert onsets == pytest.approx([0, *ends[:2]], abs=0.01)


def test_the_activation_figure_lines_up_a_pair():
    result = garden_path(model="paper")
    horse, sock, *_ = profile_figure(result.words, result.pairs, "activation").axes
    labels = " ".join(label.get_text() for label in horse.get_xticklabels())
    assert labels == "The horse (which) (was) raced past the barn fell."
    assert sock.get_xticklabels()[2].get_text() == "mended(,)"
    ambiguous, control = (bars[5].get_height() for bars in sock.containers)
    assert control - ambiguous == pytest.approx(result.effects["activation_drop"][1])


def test_long_inputs_show_a_typical_pair_of_each_construction():
    effects = pd.DataFrame({"construction": np.repeat(list("abcd"), 3), "effect_ms": [9, 2, 1] * 4})
    assert selection(effects) == [1, 4, 7, 10]


def test_a_tree_is_laid_out_over_its_words():
    subject = Node("NP", (Node("DT", (), "the"), Node("NN", (), "cat")))
    labels = {label.text: label for label in lay_out([Node("S", (subject, Node("VP")))]).labels}
    assert labels["NP"].x == (labels["the"].x + labels["cat"].x) / 2 < labels["VP"].x
    assert [labels[text].y for text in ("S", "NP", "DT", "the")] == [0, 1, 2, 3]
    assert (labels["cat"].kind, labels["VP"].kind) == ("newest", "awaited")


def test_a_long_parse_shows_its_last_words():
    tree = Node("NN", (), "1999")
    for number in reversed(range(1999)):
        tree = Node("VP", (Node("VB", (), str(number)), tree))
    drawing = lay_out([Node("NN", (), "first"), tree])
    words = [label.text for label in drawing.labels if label.kind in ("word", "newest")]
    assert [word for word in words if word != "…"] == [str(n) for n in range(1986, 2000)]
    assert words[0] == "…" and drawing.height < 20


def test_the_comparison_page(tmp_path):
    table = pd.DataFrame({"elpd": [-10, -14.5], "elpd_diff": [0, 4.5], "dse": [0, 1]}, ["a", "$b"])
    write_comparison_report(table, tmp_path)
    assert_complete(tmp_path, "loo")
    assert "−14.5" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_demo_needs_no_corpus(cli, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv("ACTR_PARSE_DATA", str(tmp_path / "empty"))
    monkeypatch.chdir(tmp_path)
    result = cli("demo")
    assert result.status == 0, result.err
    assert "report.html" in result.err
    figures = "activation timeline posteriors traces predicted-observed predictive-checks"
    assert_complete(tmp_path / "demo", figures)
    assert len(pd.read_csv(tmp_path / "demo/fit/regions.csv")) == 12


def test_the_bundled_means_are_the_corpuss(corpora):
    bundled, original = load_times(relative_clause_means()), load_times("grodner-gibson")
    assert bundled.text.words["word"].equals(original.text.words["word"])
    columns = ["first_row", "rt", "se"]
    assert bundled.observations[columns].to_numpy() == pytest.approx(
        original.observations[columns].to_numpy(), abs=1e-3
    )
