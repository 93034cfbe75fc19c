"""Production rules as pyactr parses them, and what each one reads and writes."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import pyactr
import pyparsing
from pyactr.chunks import Chunk
from pyactr.utilities import ACTRError, VarvalClass

from actr_parse.errors import InputError

_UNFINISHED = {("state", "busy"), ("buffer", "empty")}


@dataclass(frozen=True)
class Production:
    """The two sides of a rule, keyed as pyactr keys them: `=g`, `?manual`, `+retrieval`."""

    conditions: dict[str, Any]
    actions: dict[str, Any]

    def sides(self) -> Iterator[dict[str, Any]]:
        """What pyactr calls for each test of the rule. Its own version parses the rule anew."""
        return iter((self.conditions, self.actions))

    def chunks(self) -> Iterator[tuple[str, Chunk]]:
        for key, chunk in [*self.conditions.items(), *self.actions.items()]:
            if isinstance(chunk, Chunk):
                yield key, chunk

    @staticmethod
    def slots_in(side: dict[str, Any], buffer: str) -> dict[str, VarvalClass]:
        """The slots of a buffer's chunk that the conditions test, or that the actions change."""
        chunks = [side[sign + buffer] for sign in "=*" if side.get(sign + buffer) is not None]
        return {slot: value for chunk in chunks for slot, value in slots(chunk).items()}

    @cached_property
    def awaits(self) -> frozenset[str]:
        """Buffers whose last request must have ended for the rule to match."""
        return frozenset(
            key[1:]
            for key, test in self.conditions.items()
            if key[0] == "=" or set(test.items()) - _UNFINISHED
        )

    @cached_property
    def interrupts(self) -> frozenset[str]:
        """Buffers that match while their last request is still under way."""
        return frozenset(
            key[1:]
            for key, test in self.conditions.items()
            if key[0] == "?" and set(test.items()) <= _UNFINISHED
        )

    @cached_property
    def compares(self) -> bool:
        """Whether it tests values against each other, and not only against constants."""
        tests = [
            value
            for key, chunk in self.conditions.items()
            if key[0] == "="
            for value in slots(chunk).values()
        ]
        bound = [test.variables for test in tests if test.variables]
        bound += [key[1:] for key in self.conditions if key[0] == "="]
        return len(set(bound)) < len(bound) or any(test.negvariables for test in tests)


def slots(chunk: Chunk) -> dict[str, VarvalClass]:
    """The slots that a chunk fills."""
    return dict(chunk.removeunused())


def make_chunk(typename: str, values: dict[str, str]) -> Chunk:
    """A chunk of literal values; pyactr's own builders read `!`, `=` and `~` as syntax."""
    return Chunk(typename, **{slot: VarvalClass(v, None, (), ()) for slot, v in values.items()})


@cache
def parse_production(text: str) -> Production:
    with warnings.catch_warnings(action="ignore"):  # about chunk types, which are checked later
        try:
            return Production(*pyactr.ACTRModel().productionstring("rule", text)["rule"]())
        except ACTRError as error:
            cause = error.__context__
            if isinstance(cause, pyparsing.ParseException):
                raise InputError(
                    f"line {cause.lineno} of the production is not pyactr's rule syntax: "
                    f"'{cause.line.strip()}'."
                ) from None
            raise InputError(f"{cause or error}.") from None
        except (ValueError, LookupError, TypeError):
            raise InputError(
                "pyactr cannot make a chunk of one of its `isa` lines or slots."
            ) from None


@cache
def parse_chunk(text: str) -> Chunk:
    with warnings.catch_warnings(action="ignore"):
        try:
            return pyactr.chunkstring(string=text)
        except (ACTRError, pyparsing.ParseException, ValueError, LookupError):
            raise InputError(f"'{text}' is not a chunk; write 'isa TYPE slot value'.") from None
