"""Named baselines, and how the predictors under test join a formula."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from actr_parse.analysis.formula import (
    MAX_LAG,
    RegressionFormula,
    Term,
    read_formula,
    variables_of,
    with_spillover,
)
from actr_parse.errors import InputError, suggestion

TESTED = ("predictors",)  # in a formula: the terms of every predictor under test
SACCADE_VARIABLES = {"wdelta", "prevwasfix"}


@dataclass(frozen=True)
class Baseline:
    """`spilling` variables join the formula with as many lags as the predictors get."""

    formula: str
    spillover: int = 0
    spilling: tuple[str, ...] = ()
    sentence_edges: bool = True
    skip_sentences: int = 0


def _appendix_d(fixed: str, intercepts: str, more_slopes: str = "") -> Baseline:
    slopes = f"(1 + {more_slopes}{fixed} + predictors | subject)"
    return Baseline(f"log(rt) ~ {fixed} + {slopes} + {intercepts}", sentence_edges=False)


_PRACTICE = "z(log(zone)) + z(sqrt(zone))"
_LEXICAL = ("length", "frequency", "rarity", "punctuated")
_LEXICAL_MEANS = Baseline(f"rt ~ {_PRACTICE}", 2, _LEXICAL)
_LEXICAL_TRIALS = replace(
    _LEXICAL_MEANS,
    formula=f"log(rt) ~ {_PRACTICE} + (1 + predictors || subject) + (1 | item:zone)",
)

PRESETS = {
    "lexical": _LEXICAL_MEANS,
    "table-4": Baseline(
        "rt ~ item * z(zone) + z(zone) * z(position) + z(length) * log_frequency"
        " + log_bigram + log_trigram",
        sentence_edges=False,
        skip_sentences=10,
    ),
    "appendix-d1": _appendix_d(
        "z(length) + z(frequency) + z(ngram)", "(1 | word) + (1 | sentence:subject)"
    ),
    "appendix-d2": _appendix_d(
        "z(position) + z(length) + z(wdelta) + z(prevwasfix) + z(ngram) + z(cum(ngram))",
        "(1 | word) + (1 | sentence)",
        more_slopes="z(sentence) + ",
    ),
    "appendix-d3": _appendix_d(
        "z(length) + z(wdelta) + z(prevwasfix) + z(frequency) + z(lag(frequency, 1))"
        " + z(cum(ngram)) + z(lag(ngram, 1))",
        "(1 | word) + (1 | sentence:subject)",
    ),
}


def choose_preset(formula: str, has_readers: bool) -> Baseline:
    """A preset by name, or the user's own formula as one."""
    if "~" in formula:
        return Baseline(formula)
    if formula not in PRESETS:
        raise InputError(
            f"'{formula}' is neither a formula (it has no ~) nor a preset. "
            + suggestion(formula, PRESETS)
        )
    return _LEXICAL_TRIALS if formula == "lexical" and has_readers else PRESETS[formula]


def full_formula(
    preset: Baseline, tested: Sequence[str], controls: Sequence[str]
) -> RegressionFormula:
    """The model with every predictor. One that the formula already names stays as written."""
    if not 0 <= preset.spillover <= MAX_LAG:
        raise InputError(f"--spillover must be from 0 to {MAX_LAG}, not {preset.spillover}.")
    formula = read_formula(preset.formula)
    fixed = [term for term in formula.fixed if term != TESTED]
    for name in (*preset.spilling, *controls, *tested):
        if name not in variables_of(fixed):
            fixed += with_spillover(name, preset.spillover)
    under_test = [term for term in fixed if variables_of([term]) & set(tested)]

    def expand(slopes: tuple[Term, ...]) -> tuple[Term, ...]:
        terms = (t for slope in slopes for t in (under_test if slope == TESTED else [slope]))
        return tuple(dict.fromkeys(terms))

    random = tuple(replace(part, slopes=expand(part.slopes)) for part in formula.random)
    return replace(formula, fixed=tuple(fixed), random=random)


def for_means(formula: RegressionFormula) -> RegressionFormula:
    """A preset without what means lack: readers and saccades. `cum(x)` is then `x`."""
    terms = (
        tuple(_without_cum(factor) for factor in term)
        for term in formula.without(SACCADE_VARIABLES).fixed
    )
    return replace(formula, fixed=tuple(dict.fromkeys(terms)), random=())


def _without_cum(factor: str) -> str:
    return factor.replace("cum(", "", 1).replace(")", "", 1) if "cum(" in factor else factor
