"""Contrasts: weights on an experiment's conditions, from a formula or from its factors."""

import ast
import re
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.stimuli.design import Design
from actr_parse.errors import InputError, suggestion

MAX_CHARACTERS = 2000
_MOST_DEFAULT_CONTRASTS = 100
_ADVICE = "Write it as in '(a - b) - (c - d)' or '(a + b) / 2 - c', with spaces around operators."


def contrast_weights(formula: str, conditions: Sequence[str]) -> pd.Series:
    """Each condition's weight.

    >>> contrast_weights("(a + NP/S-b) / 2 - c", ["a", "NP/S-b", "c", "d"]).tolist()
    [0.5, 0.5, -1.0, 0.0]
    """
    if len(formula) > MAX_CHARACTERS:
        raise InputError(f"a contrast may have {MAX_CHARACTERS} characters at most.")
    names = "|".join(map(re.escape, sorted(conditions, key=len, reverse=True)))
    # A number after * or /, or before *, is a number even if a condition is so named.
    pattern = rf"(?<![^\s(])(?<![*/] )({names})(?![^\s)])(?! \* )|(?<=\* )({names})(?![^\s)])"
    spaced = " ".join(formula.replace("−", "-").split())
    plain = re.sub(pattern, lambda found: f"_{conditions.index(found[0])}", spaced)
    for word in re.findall(r"[^\s()]+", plain):
        if not re.fullmatch(r"_\d+|[-+*/]|-?[\d.]+", word):
            hint = suggestion(word, conditions)
            raise InputError(
                f"contrast '{formula}': there is no condition '{word}'. {hint} {_ADVICE}"
            )
    try:
        with np.errstate(all="raise"):
            weights = _evaluate(ast.parse(plain, mode="eval").body, np.eye(len(conditions)))
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError, IndexError):
        weights = np.zeros(())
    if not weights.ndim or not weights.any():
        raise InputError(f"contrast '{formula}' is not a weighted sum of conditions. {_ADVICE}")
    return pd.Series(weights, list(conditions))


def _evaluate(node: ast.expr, conditions: Floats) -> Floats:
    """A number, or a weight for each condition."""
    match node:
        case ast.Constant(value=int(value) | float(value)):
            return np.array(float(value))
        case ast.Name(id=name):
            return conditions[int(name[1:])]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand, conditions)
        case ast.BinOp(left=left, op=op, right=right):
            one, other = _evaluate(left, conditions), _evaluate(right, conditions)
            if isinstance(op, ast.Add | ast.Sub) and one.ndim == other.ndim:
                return one + other if isinstance(op, ast.Add) else one - other
            if isinstance(op, ast.Mult) and not (one.ndim and other.ndim):
                return one * other
            if isinstance(op, ast.Div) and not other.ndim:
                return one / other
    raise ValueError(node)


def default_contrasts(design: Design) -> dict[str, pd.Series]:
    """The main effects and interactions of crossed factors, or else of the conditions as one.

    A factor sets its first level against each other one, averaged over the other factors.
    """
    cells = design.stimuli.drop(columns="item").drop_duplicates("condition")
    cells = cells.set_index("condition", drop=False)
    names = [name for name in cells if name != "condition"]
    found = _crossed(cells, names) or ["condition"]
    contrasts = {}
    for size in range(1, len(found) + 1):
        for chosen in combinations(found, size):
            levels = [cells[name].unique() for name in chosen]
            for others in product(*(own[1:] for own in levels)):
                weights, parts = pd.Series(1.0, cells.index), []
                for name, own, other in zip(chosen, levels, others, strict=True):
                    weights *= (cells[name] == own[0]) * 1.0 - (cells[name] == other)
                    parts.append(f"{own[0]} - {other}")
                title = " × ".join(f"{n} ({p})" for n, p in zip(chosen, parts, strict=True))
                is_plain = chosen == ("condition",)
                contrasts[parts[0] if is_plain else title] = (
                    weights * 2**size / (weights != 0).sum()
                )
    return dict(list(contrasts.items())[:_MOST_DEFAULT_CONTRASTS])


def _crossed(cells: pd.DataFrame, names: list[str]) -> list[str]:
    """The most factors whose combinations are just the conditions."""
    for size in range(min(len(names), 6), 0, -1):
        for chosen in map(list, combinations(names[:10], size)):
            if cells[chosen].nunique().prod() == len(cells) and not cells.duplicated(chosen).any():
                return chosen
    return []


def span_weights(design: Design, weights: pd.Series) -> pd.Series:
    """Each span's weight in the contrast at its place, whose conditions are means over items.

    A place that some of those conditions lack has no contrast, unless it is an empty region.
    """
    spans = design.spans
    used = spans["condition"].map(weights != 0).astype(bool)
    present = spans["condition"].where(used).groupby(spans["place"]).transform("nunique")
    whole = (present == (weights != 0).sum()) | (design.place == "region")
    items = spans["condition"].map(design.stimuli["condition"].value_counts())
    return spans["condition"].map(weights) / items * whole
