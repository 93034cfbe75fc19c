"""Arithmetic in model files. Formulas are parsed into trees and never run as code."""

import ast
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from actr_parse.errors import InputError, suggestion

MAX_CHARACTERS = 2_000
MAX_NODES = 400


class Formula(NamedTuple):
    """An operation on formulas, or a leaf whose operands are plain values.

    Leaves are a `number`, a `name`, the seconds `since` the word that a fact points to was
    shown, the seconds `spent` in a process at this word or `spent_before` at the last one, and
    the `age` of a recorded event. A `sum` adds up a formula over the word's entries in a `table`.
    """

    operation: str
    operands: tuple[Any, ...]


SPENT = ("spent", "spent_before")
CLOCKS = ("since", *SPENT)
LEAVES = ("number", "name", "age", "table", *CLOCKS)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "power": np.power,
    "maximum": np.maximum,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
}
_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
}
_ARITY = {"exp": 1, "log": 1, "sqrt": 1, "max": 2, "min": 2} | dict.fromkeys(CLOCKS, 1)


def number(value: float) -> Formula:
    return Formula("number", (float(value),))


def name(text: str) -> Formula:
    return Formula("name", (text,))


ZERO, ONE = number(0), number(1)


def apply(operation: str, *operands: Formula) -> Formula:
    """Build a formula, leaving out work that cannot change its value."""
    if operation in ("multiply", "sum") and ZERO in operands:
        return ZERO
    if operation in ("add", "multiply"):
        neutral = ZERO if operation == "add" else ONE
        if neutral in operands:
            return operands[operands[0] == neutral]
    if operation == "power" and operands[1] == number(-0.5):  # ACT-R's decay; pow() is slow
        return apply("divide", ONE, apply("sqrt", operands[0]))
    if all(operand.operation == "number" for operand in operands):
        with np.errstate(all="ignore"):
            return number(FUNCTIONS[operation](*(operand.operands[0] for operand in operands)))
    return Formula(operation, operands)


def combine(operation: str, operands: Iterable[Formula]) -> Formula:
    """`operation` over many operands, as a balanced tree, which stays shallow."""
    parts = list(operands)
    if len(parts) <= 2:
        return reduce(lambda a, b: apply(operation, a, b), parts)
    half = len(parts) // 2
    return apply(operation, combine(operation, parts[:half]), combine(operation, parts[half:]))


def total(table: str, formula: Formula, varies: Callable[[Formula], bool]) -> Formula:
    """The sum over a table's entries. A factor with no leaf that `varies` is applied only once."""
    if formula.operation == "multiply":
        for common, own in (formula.operands, formula.operands[::-1]):
            if not any(map(varies, leaves(common))):
                return apply("multiply", common, total(table, own, varies))
    return apply("sum", Formula("table", (table,)), formula)


def scoped_leaves(formula: Formula, table: str) -> set[tuple[str, Formula]]:
    """Each leaf with the table whose entries it is about."""
    if formula.operation == "sum":
        return scoped_leaves(formula.operands[1], formula.operands[0].operands[0])
    if formula.operation in LEAVES:
        return {(table, leaf) for leaf in leaves(formula)}
    return set().union(*(scoped_leaves(part, table) for part in formula.operands))


def negative(formula: Formula) -> Formula:
    return apply("subtract", ZERO, formula)


def parse(source: str | float) -> Formula:
    if not isinstance(source, str):
        return number(source)
    if len(source) > MAX_CHARACTERS:
        raise InputError(f"a formula may have {MAX_CHARACTERS} characters at most.")
    try:
        return _convert(ast.parse(" ".join(source.split()), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise InputError(f"'{source}' is not a formula.") from None


def _convert(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(value=int(value) | float(value)):
            return number(value)
        case ast.Name(id=text):
            return name(text)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return negative(_convert(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return apply(_OPERATORS[type(op)], _convert(left), _convert(right))
        case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
            return _call(function, [_convert(argument) for argument in arguments])
    raise InputError(
        f"'{ast.unparse(node)}' is not allowed in a formula; "
        f"use numbers, names, + - * / ** and {', '.join(_ARITY)}."
    )


def _call(function: str, arguments: list[Formula]) -> Formula:
    if function not in _ARITY:
        raise InputError(f"there is no function '{function}'. {suggestion(function, _ARITY)}")
    if len(arguments) != _ARITY[function]:
        raise InputError(f"{function}() takes {_ARITY[function]} argument(s).")
    if function in CLOCKS:
        if arguments[0].operation != "name":
            raise InputError(f"{function}() takes a name, not a formula.")
        return Formula(function, arguments[0].operands)
    if function == "min":
        return negative(apply("maximum", *map(negative, arguments)))
    return apply("maximum" if function == "max" else function, *arguments)


def substitute(formula: Formula, meanings: Mapping[str, Formula]) -> Formula:
    if formula.operation == "name":
        return meanings.get(formula.operands[0], formula)
    if formula.operation in LEAVES:
        return formula
    return apply(formula.operation, *(substitute(part, meanings) for part in formula.operands))


def size(formula: Formula) -> int:
    return 1 if formula.operation in LEAVES else 1 + sum(map(size, formula.operands))


@lru_cache(maxsize=100_000)
def leaves(formula: Formula) -> frozenset[Formula]:
    """What a formula depends on."""
    if formula.operation in LEAVES:
        return frozenset() if formula.operation == "number" else frozenset([formula])
    return frozenset().union(*map(leaves, formula.operands))


def evaluate(formula: Formula, look_up: Callable[[Formula], Any]) -> Any:
    """The value, a number or an array, given that of each leaf and each sum."""
    if formula.operation == "number":
        return formula.operands[0]
    if formula.operation in LEAVES or formula.operation == "sum":
        return look_up(formula)
    return FUNCTIONS[formula.operation](*(evaluate(part, look_up) for part in formula.operands))


def never_negative(formula: Formula, name_is: Callable[[str], bool]) -> bool:
    """Whether the formula's form shows that it is at least 0."""
    operation, operands = formula
    if operation == "number":
        return bool(operands[0] >= 0)
    if operation == "name":
        return name_is(operands[0])
    if operation in ("add", "multiply", "divide"):
        return all(never_negative(part, name_is) for part in operands)
    if operation == "sum":
        return never_negative(operands[1], name_is)
    if operation == "power":
        return never_negative(operands[0], name_is)
    return operation in ("exp", "sqrt", "age", *CLOCKS)
