"""lme4-style formulas, as data. They are parsed and looked up, and never run as code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import mixedlm

from actr_parse.errors import InputError, suggestion

FUNCTIONS = ("z", "log", "sqrt", "square", "factor", "lag", "cum")
MAX_CHARACTERS = 5000
MAX_NESTING = 6
MAX_INTERACTION = 6
MAX_LAG = 10

Term = tuple[str, ...]  # the factors of an interaction; a main effect has one

_ALIASES = {"z.": "z", "scale": "z"}
_INNERMOST_CALL = re.compile(r"([A-Za-z_][\w.]*)\s*\(([^()]*)\)")
_CALL = re.compile(r"(\w+)\((.+?)(?:, (\d+))?\)")
_ARGUMENTS = re.compile(r"\s*(`[^`]+`|[^\W\d][\w.]*)\s*(?:,\s*(\d{1,3})\s*)?")


class Call(NamedTuple):
    function: str
    argument: str
    words_back: int


@dataclass(frozen=True)
class Random:
    """`(1 + slopes | group)`; a group of several names is their interaction."""

    slopes: tuple[Term, ...]
    group: Term
    intercept: bool = True
    correlated: bool = True


@dataclass(frozen=True)
class RegressionFormula:
    response: str
    fixed: tuple[Term, ...]
    random: tuple[Random, ...] = ()
    intercept: bool = True

    def factors(self) -> list[str]:
        """Every expression that needs a column, the response first."""
        terms = [*self.fixed, *(term for part in self.random for term in part.slopes)]
        terms += [part.group for part in self.random]
        return list(dict.fromkeys([self.response, *(name for term in terms for name in term)]))

    def without(self, variables: Iterable[str]) -> "RegressionFormula":
        """The same random effects, and no fixed effect of these variables."""
        gone = set(variables)
        return replace(self, fixed=tuple(t for t in self.fixed if not gone & variables_of([t])))

    def text(self, quote: str = "") -> str:
        def product(term: Term) -> str:
            return ":".join(quote + name + quote for name in term)

        def added(terms: Sequence[Term], intercept: bool) -> str:
            return " + ".join([str(int(intercept)), *map(product, terms)])

        parts = [added(self.fixed, self.intercept).removeprefix("1 + ")]
        for part in self.random:
            bar = "|" if part.correlated else "||"
            parts.append(f"({added(part.slopes, part.intercept)} {bar} {product(part.group)})")
        return f"{product((self.response,))} ~ {' + '.join(parts)}"


def as_call(factor: str) -> Call | None:
    match = _CALL.fullmatch(factor)
    if match is None or match[1] not in FUNCTIONS:
        return None
    return Call(match[1], match[2], int(match[3] or 0))


def variable_of(factor: str) -> str:
    """`length` for `z(lag(length, 1))`."""
    call = as_call(factor)
    return variable_of(call.argument) if call else factor


def variables_of(terms: Iterable[Term]) -> set[str]:
    return {variable_of(factor) for term in terms for factor in term}


def with_spillover(variable: str, lags: int) -> tuple[Term, ...]:
    """A variable at the word and at each of the `lags` words before it, centred and scaled."""
    return ((f"z({variable})",), *((f"z(lag({variable}, {k}))",) for k in range(1, lags + 1)))


def read_formula(text: str) -> RegressionFormula:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"formula: longer than {MAX_CHARACTERS:,} characters.")
    if any(part.count("*") >= MAX_INTERACTION for part in text.split("+")):
        raise InputError(f"formula: an interaction of more than {MAX_INTERACTION} variables.")
    quoted = _quote_calls(text)
    try:
        parsed = mixedlm.parse_formula(quoted)
    except ValueError as error:
        # The library's positions count in the quoted text, which the user has not seen.
        cause = re.sub(r"TokenType\.| at position \d+", "", str(error))
        raise InputError(
            f"formula '{text}': {cause}. Write it like 'log(rt) ~ z(length) + (1 | subject)'; "
            "brackets hold random effects or a function's argument."
        ) from None
    if parsed.response_denominator:
        raise InputError(f"formula '{text}': the left side must be one variable, such as log(rt).")
    random = tuple(
        Random(_terms(part.expr), part.grouping_factors, part.has_intercept, part.correlated)
        for part in parsed.random
    )
    return RegressionFormula(
        parsed.response, _terms(parsed.fixed.terms), random, parsed.fixed.has_intercept
    )


def _terms(parsed: Iterable[Any]) -> tuple[Term, ...]:
    """Without the intercept, and with `a:b` and `b:a` as one term."""
    terms: dict[frozenset[str], Term] = {}
    for term in parsed:
        names = getattr(term, "variables", None) or ((term.name,) if hasattr(term, "name") else ())
        if names:
            terms.setdefault(frozenset(names), tuple(names))
    return tuple(terms.values())


def _quote_calls(text: str) -> str:
    """Turn each call into one quoted name. Braces stand for finished brackets meanwhile."""
    for _ in range(MAX_NESTING + 1):
        text, found = _INNERMOST_CALL.subn(_quote_call, text)
        if not found:
            return text.replace("{", "(").replace("}", ")")
    raise InputError(f"formula: functions nested more than {MAX_NESTING} deep.")


def _quote_call(match: re.Match[str]) -> str:
    function = _ALIASES.get(match[1], match[1])
    if function not in FUNCTIONS:
        raise InputError(f"formula: no function '{match[1]}'. {suggestion(match[1], FUNCTIONS)}")
    arguments = _ARGUMENTS.fullmatch(match[2])
    if arguments is None or (arguments[2] and function != "lag"):
        raise InputError(f"formula: {function}() takes one variable, not '{match[2]}'.")
    argument = arguments[1].strip("`")
    if function in ("lag", "cum") and "{" in argument:
        raise InputError(f"formula: {function}() goes innermost, as in z({function}(length)).")
    if function == "lag":
        words_back = int(arguments[2] or 1)
        if not 1 <= words_back <= MAX_LAG:
            raise InputError(f"formula: lag() looks 1 to {MAX_LAG} words back, not {words_back}.")
        argument += f", {words_back}"
    return f"`{function}{{{argument}}}`"
