"""Why a rule never fires."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pyactr.productions import ProductionRules
from pyactr.utilities import Event

from actr_parse.reading.model.productions import slots
from actr_parse.reading.program import Program
from actr_parse.reading.simulation.agent import Agent
from actr_parse.reading.simulation.run import run

MAX_WORDS = 400


def why_never(
    program: Program, rule: str, runs: Iterable[Sequence[int]], values: Mapping[str, float]
) -> str:
    """Read again, and describe the moment at which the rule came closest to firing."""
    tests = _single_tests(program.rules[rule].conditions)
    closest = (len(tests) + 1.0, "")
    budget = MAX_WORDS

    def watch(agent: Agent, matcher: ProductionRules, event: Event) -> None:
        nonlocal closest
        kind, _, winner = event.action.partition(": ")
        if kind != "RULE SELECTED":
            return
        failed = [text for text, test in tests.items() if not matcher.LHStest(test, {})]
        matched = not failed and matcher.LHStest(program.rules[rule].conditions, {})
        distance = 0 if matched else len(failed) + 0.5
        if distance < closest[0]:
            word = program.facts.describe(agent.rows[agent.attended])
            if failed:
                cause = f"{' and '.join(failed)} did not hold"
            elif matched:
                cause = f"it matched, but rule '{winner}' came first; give it a higher utility"
            else:
                cause = "its variables did not agree"
            closest = distance, f"at {word}, where {cause}. Buffers:\n{agent.describe_buffers()}"

    for rows in runs:
        if budget > 0:
            agent = Agent(program, rows[:budget], values)
            matcher = ProductionRules({}, agent.buffers, {}, {})
            agent.on_event = lambda event, a=agent, m=matcher: watch(a, m, event)  # type: ignore[misc]
            budget -= len(run(agent).rows)
    return f"{program.model.source}: rule '{rule}' never fires. It came closest {closest[1]}"


def _single_tests(conditions: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """A rule's conditions, one slot or query at a time, keyed by how a user wrote them."""
    tests: dict[str, dict[str, Any]] = {}
    for key, condition in conditions.items():
        if key[0] == "?":
            tests |= {f"`{key}> {q} {a}`": {key: {q: a}} for q, a in condition.items()}
            continue
        for slot, value in slots(condition).items():
            single = type(condition)(condition.typename, **{slot: value})
            tests[f"`{key}> {slot} {value}`"] = {key: single}
    return tests
