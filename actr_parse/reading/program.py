"""A model checked against the facts of a text, with each of its times as one formula."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pyactr.chunks import Chunk

from actr_parse.errors import InputError, suggestion
from actr_parse.reading.facts import CHUNK_SLOTS, LINKS, Facts
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.decay import STEP_FACTS, base_level_formula
from actr_parse.reading.model.definition import ReadingModel, located
from actr_parse.reading.model.formula import Formula
from actr_parse.reading.model.productions import Production, parse_chunk, parse_production, slots
from actr_parse.reading.model.schema import RetrievedType
from actr_parse.reading.model.settings import PYACTR_NUMBERS, Usage, check_all_take_effect
from actr_parse.reading.model.validation import check_chunk, check_production, check_settings

NOISE = "retrieval noise"  # no formula can spell it, so no model can clash with it
_LESS_DECAY = " less its decay"
PROCESSES = ("visual", "lexical", "parsing", "wh", "reanalysis", "rules", "key")


@dataclass(frozen=True)
class Cost:
    """The seconds that something takes, and the process that they are charged to."""

    seconds: Formula
    process: str


def _number(formula: Formula, values: Mapping[str, float]) -> float:
    return float(fx.evaluate(formula, lambda leaf: values[leaf.operands[0]]))


class Program:
    """Everything that both engines need to agree on."""

    def __init__(self, model: ReadingModel, facts: Facts) -> None:
        self.model, self.facts, self.file = model, facts, model.file
        self.numbers: dict[tuple[str, str], np.ndarray] = {}
        self.tallied: set[str] = set()  # processes whose time some formula asks for
        self._terms: dict[str, Formula] = {}
        self._undriven_leaves: set[Formula] = set()
        with located(model.source):
            check_settings(self.file)
            self._check_parameter_names()
            for term, source in self.file.terms.items():
                with located(f"[terms] {term}"):
                    self._terms[term] = self._expand(source)
            self.rules = {rule: self._production(rule) for rule in self.file.rules}
            self._compile_costs()
            self.utilities = {
                name: self._of_parameters(f"rule '{name}', utility", rule.utility)
                for name, rule in self.file.rules.items()
            }
            sources: Any = self.file.pyactr.get("buffer_spreading_activation", {})
            self.sources = {
                name: self._of_parameters(f"[pyactr] buffer_spreading_activation, {name}", weight)
                for name, weight in sources.items()
            }
            self._check_starts()
            check_all_take_effect(self.file, model.left_over)
            if not model.stored:
                self._check_written_facts()
                self._check_shown_slots()
            for process in sorted({*self.file.off, *self.tallied}):
                if process not in self.processes:
                    hint = suggestion(process, self.processes)
                    raise InputError(f"there is no process '{process}'. {hint}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.model, self.facts)  # pyactr's chunks cannot be pickled

    @cached_property
    def processes(self) -> tuple[str, ...]:
        """Those that take time, or would if they were not switched off."""
        searches = [self.search[buffer] for buffer in self.searched]
        costs = [*self.firing.values(), *self.latency.values(), *self.delay.values(), *searches]
        named = {*self.off, *self.tallied}
        used = [cost.process for cost in costs if cost.seconds != fx.ZERO or cost.process in named]
        return tuple(dict.fromkeys([*PROCESSES, *used]))

    @cached_property
    def searched(self) -> dict[str, str]:
        """Buffers that search the model's own declarative memory, with a rule that does so."""
        return {
            key[1:]: rule
            for rule, production in self.rules.items()
            for key, chunk in production.actions.items()
            if key[0] == "+" and key[1:] in self.search
            if chunk.typename not in self.file.retrievals
        }

    @cached_property
    def chunk_types(self) -> dict[str, set[str]]:
        """The slots that a rule may name for each type of chunk."""
        types = {name: set(declared) for name, declared in self.file.chunk_types.items()}
        for name, retrieval in self.file.retrievals.items():
            types[name] = {*types.get(name, ()), *CHUNK_SLOTS, *self.facts.names(retrieval.source)}
        return types

    def carried_slots(
        self, rules: Iterable[Iterable[dict[str, Any]]]
    ) -> dict[str, tuple[str, ...]]:
        """Each chunk type's slots, given the two sides of every rule.

        Chunks carry only the facts that some rule names, since each slot slows matching.
        """
        sides = [side for rule in rules for side in rule]
        chunks = [(k, c) for side in sides for k, c in side.items() if isinstance(c, Chunk)]
        carried = {}
        for name, allowed in self.chunk_types.items():
            if name in self.file.retrievals:
                homes = {key[1:] for key, chunk in chunks if chunk.typename == name}
                named = {slot for key, chunk in chunks if key[1:] in homes for slot in slots(chunk)}
                allowed = allowed & {"id", *named, *self.file.retrievals[name].slots}
            carried[name] = tuple(sorted(allowed))
        return carried

    def utility(self, rule: str, values: Mapping[str, float]) -> float:
        return _number(self.utilities[rule], values)

    def source_weights(self, values: Mapping[str, float]) -> dict[str, float]:
        """W of each buffer that spreads activation."""
        return {buffer: _number(weight, values) for buffer, weight in self.sources.items()}

    def _of_parameters(self, place: str, source: str | float) -> Formula:
        with located(place):
            formula = self._expand(source)
            for leaf in sorted(fx.leaves(formula) - set(map(fx.name, self.file.parameters))):
                name = leaf.operands[0]
                hint = suggestion(name, self.file.parameters)
                raise InputError(f"'{name}' is not a parameter, and only those count here. {hint}")
        return formula

    def tested(self, buffer: str) -> set[str]:
        """The slots that some rule looks at in a buffer."""
        tests = [production.conditions.get(f"={buffer}") for production in self.rules.values()]
        return {slot for test in tests if test is not None for slot in slots(test)}

    def _production(self, rule: str) -> Production:
        with located(f"rule '{rule}'"):
            production = parse_production(self.file.rules[rule].production)
            check_production(production, self.file, self.chunk_types)
            self._check_marks(production)
        return production

    def _check_marks(self, production: Production) -> None:
        """A rule that fills an empty slot, so as to fire once, is silenced by a column so named."""
        declared = {slot for names in self.file.chunk_types.values() for slot in names}
        for key, test in production.conditions.items():
            if (
                key[0] == "="
                and key in production.actions
                and test.typename in self.file.retrievals
            ):
                empty = {slot for slot, value in slots(test).items() if value.values == "None"}
                marks = empty & declared & slots(production.actions[key]).keys()
                for name in sorted(marks.intersection(self.facts.own)):
                    raise InputError(
                        f"it marks words in the slot '{name}', which the text's column '{name}' "
                        "would fill. Rename the column."
                    )

    def _check_parameter_names(self) -> None:
        """A parameter would take a fact's place in every formula, inherited ones too."""
        facts = {name for source in self.facts.tables for name in self.facts.names(source)}
        for name in sorted(facts.difference(self.facts.own) & self.file.parameters.keys()):
            raise InputError(f"[parameters.{name}]: '{name}' is a fact. Choose another name.")

    def _check_written_facts(self) -> None:
        """A rule changes only its buffer's copy of a fact, which only another rule can read."""
        usage = Usage(self.file)
        spreading = self.file.pyactr.get("buffer_spreading_activation")
        for (buffer, kind), (name, rule) in product(sorted(usage.looked_up), self.rules.items()):
            facts = self.facts.names(self.file.retrievals[kind].source)
            before = rule.slots_in(rule.conditions, buffer)
            others = [other for other in self.rules.values() if other is not rule]
            read_back = {
                slot for other in others for slot in other.slots_in(other.conditions, buffer)
            }
            spreads = isinstance(spreading, dict) and buffer in spreading
            for slot, value in rule.slots_in(rule.actions, buffer).items():
                changed = slot in facts and value != before.get(slot)
                if changed and (slot in usage.names or not (spreads or slot in read_back)):
                    raise InputError(
                        f"rule '{name}': in ={buffer}>, writing '{slot}' would not change the "
                        "parse or any formula, which take facts from the text. To mark a word, "
                        "declare a slot of your own under [chunk_types]."
                    )

    def _check_shown_slots(self) -> None:
        for kind, retrieval in self.file.retrievals.items():
            with located(f"[retrievals.{kind}] slots"):
                for slot in sorted(set(retrieval.slots) - self.chunk_types[kind]):
                    hint = suggestion(slot, self.chunk_types[kind])
                    raise InputError(f"there is no fact '{slot}'. {hint}")

    def _check_starts(self) -> None:
        for name, buffer in self.file.buffers.items():
            if buffer.start:
                with located(f"[buffers.{name}] start"):
                    check_chunk(parse_chunk(buffer.start), self.chunk_types)

    def _compile_costs(self) -> None:
        file = self.file
        retrieving = {name: self._retrieval_seconds(name) for name in file.retrievals}
        self.undriven = self._undriven(retrieving)
        self.off = tuple(dict.fromkeys([*file.off, *self.undriven]))
        with located("[timing]"):
            self._pace = self._expand(file.timing.pace)
        self.encoding = self._cost("[timing] encoding", file.timing.encoding, "visual")
        self.key = self._cost("[timing] key", file.timing.key, "key")
        self.firing = {
            name: self._cost(f"rule '{name}', duration", rule.duration, rule.process)
            for name, rule in file.rules.items()
        }
        self.delay, self.search, self.latency = {}, {}, {}
        for name, buffer in file.buffers.items():
            place, process = f"[buffers.{name}]", buffer.process or name
            if buffer.kind == "goal":
                self.delay[name] = self._cost(place, buffer.delay, process)
            else:  # the factor on pyactr's own latency
                self.search[name] = self._cost(place, buffer.scale, process)
        for name, retrieval in file.retrievals.items():
            self.latency[name] = self._cost(
                f"[retrievals.{name}]",
                retrieving[name],
                retrieval.process or name,
                retrieval.each or retrieval.source,
            )
            if retrieval.each:
                with located(f"[retrievals.{name}]"):
                    self.latency[name] = self._summed(self.latency[name], retrieval)

    def _summed(self, cost: Cost, retrieval: RetrievedType) -> Cost:
        """From the cost of one entry, that of all the word's entries."""
        table = str(retrieval.each)
        if retrieval.source != "word":
            raise InputError("`each` sums over a word's entries, so it cannot have a `source`.")
        own = set(self.facts.tables[table].columns)

        def varies(leaf: Formula) -> bool:
            return leaf.operands[0] in own or leaf.operands[0].endswith(_LESS_DECAY)

        seconds = fx.total(table, cost.seconds, varies)
        for scope, leaf in sorted(fx.scoped_leaves(seconds, "word")):
            name = leaf.operands[0]
            if scope != "word" and leaf.operation in fx.CLOCKS:
                raise InputError(
                    f"with `each`, {leaf.operation}() can only be a factor on the whole latency."
                )
            if scope == "word" and (table, name) in self.numbers:
                self.numbers["word", name] = self._numeric("word", name)
        return Cost(seconds, cost.process)

    def _retrieval_seconds(self, name: str) -> Formula:
        retrieval = self.file.retrievals[name]
        with located(f"[retrievals.{name}]"):
            if retrieval.activation is None:
                return self._expand(retrieval.latency or 0)
            noisy = fx.apply("add", self._expand(retrieval.activation), fx.name(NOISE))
            usual = self._expand(self.file.timing.latency, activation=noisy)
            return self._expand(retrieval.latency or "latency", activation=noisy, latency=usual)

    def _undriven(self, retrieving: dict[str, Formula]) -> tuple[str, ...]:
        """The processes that retrieve steps or gaps, if the parser has no memory to give any."""
        needs = {fx.name(fact) for fact in STEP_FACTS if "activation" in self.facts.lacking}
        processes = [
            retrieval.process or name
            for name, retrieval in self.file.retrievals.items()
            if needs
            if retrieval.each or retrieval.source != "word" or needs & fx.leaves(retrieving[name])
        ]
        return tuple(dict.fromkeys(processes))

    def idle_parameters(self) -> list[str]:
        """The free parameters that only undriven processes use."""
        costs = [self.encoding, self.key]
        for table in (self.firing, self.delay, self.search, self.latency):
            costs += table.values()
        used = frozenset().union(*(fx.leaves(cost.seconds) for cost in costs))
        by_pyactr = PYACTR_NUMBERS if self.searched else ()
        return [
            name
            for name in self.model.free
            if fx.name(name) in self._undriven_leaves - used and name not in by_pyactr
        ]

    def _expand(self, source: str | float, **meanings: Formula) -> Formula:
        formula = fx.substitute(fx.parse(source), self._terms | meanings)
        if fx.size(formula) > fx.MAX_NODES:
            raise InputError(f"with its terms written out, it has over {fx.MAX_NODES} parts.")
        return formula

    def _cost(
        self, place: str, given: str | float | Formula, process: str, source: str = "word"
    ) -> Cost:
        with located(place):
            seconds = given if isinstance(given, Formula) else self._expand(given)
            seconds = fx.apply("multiply", self._pace, seconds)
            leaves = fx.leaves(seconds)
            if process in self.undriven:
                self._undriven_leaves |= leaves
                leaves -= set(map(fx.name, self.facts.lacking))
            for leaf in sorted(leaves):
                self._check_leaf(leaf, source)
        seconds = fx.ZERO if process in self.off else self._following_decay(seconds, source)
        if not fx.never_negative(seconds, lambda name: self._never_negative(name, source)):
            seconds = fx.apply("maximum", seconds, fx.ZERO)
        return Cost(seconds, process)

    def _following_decay(self, seconds: Formula, source: str) -> Formula:
        """The formula, with each base level in it moving as `decay` leaves the model's value."""
        frequencies = dict.fromkeys(STEP_FACTS, fx.number(self.facts.step_frequency))
        meanings = {}
        for fact, frequency in (frequencies | {"base_level": fx.name("frequency")}).items():
            if fx.name(fact) in fx.leaves(seconds):
                moving, rest = base_level_formula(frequency), fact + _LESS_DECAY
                self.numbers[source, "frequency"] = self._numeric(source, "frequency")
                known = {"decay": self.facts.decay, "frequency": self.numbers[source, "frequency"]}
                here = fx.evaluate(moving, lambda leaf, known=known: known[leaf.operands[0]])  # type: ignore[misc]
                self.numbers[source, rest] = self.numbers[source, fact] - here
                meanings[fact] = fx.apply("add", fx.name(rest), moving)
        return fx.substitute(seconds, meanings)

    def _never_negative(self, name: str, source: str) -> bool:
        if name in self.file.parameters:
            return self.file.parameters[name].never_negative
        return (source, name) not in self.numbers or bool((self.numbers[source, name] >= 0).all())

    def _check_leaf(self, leaf: Formula, source: str) -> None:
        (name,), facts = leaf.operands, self.facts.names(source)
        if leaf.operation in fx.SPENT:
            self.tallied.add(name)
        elif leaf.operation == "since":
            if name not in facts & set(LINKS):
                raise InputError(f"no since({name}) here. {suggestion(name, facts & set(LINKS))}")
        elif name not in (*self.file.parameters, *PYACTR_NUMBERS, NOISE):
            if name not in facts - self.facts.lacking:
                raise InputError(self._unknown(name, facts))
            self.numbers[source, name] = self._numeric(source, name)

    def _unknown(self, name: str, facts: set[str]) -> str:
        if name in self.facts.lacking:
            return (
                f"'{name}' needs a left-corner memory; this parser does not give it. Use such a "
                "memory, or a model that does without it, such as --model paper."
            )
        close = get_close_matches(name, [*facts, *self.file.parameters, *self._terms], 1, 0.8)
        advice = "If it is a column, add it to the text's table, or give it with --predictors."
        return f"'{name}' is not a parameter, an earlier term, a fact or a column of the text. " + (
            f"Did you mean '{close[0]}'?" if close else advice
        )

    def _numeric(self, source: str, name: str) -> np.ndarray:
        given = self.facts.column(source, name)
        values = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(float, na_value=np.nan)
        for index in np.flatnonzero(~np.isfinite(values))[:1]:
            word = self.facts.describe(self.facts.column(source, "row")[index])
            raise InputError(f"'{name}' must be a number, but is '{given[index]}' at {word}.")
        return values
