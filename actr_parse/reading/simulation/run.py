"""Reading by running pyactr, word by word."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from pyactr import utilities
from pyactr.chunks import Chunk
from pyactr.utilities import ACTRError

from actr_parse.errors import InputError
from actr_parse.jobs import run_parts
from actr_parse.reading.draws import passage_key
from actr_parse.reading.facts import CHUNK_SLOTS
from actr_parse.reading.model.productions import slots
from actr_parse.reading.program import Program
from actr_parse.reading.simulation.agent import Agent

PARTS = 32


def run(agent: Agent) -> Agent:
    """Let the agent read to its last key press."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pyactr")
        simulation = agent.simulation()
        try:
            while len(agent.presses) < len(agent.rows):
                simulation.step()
        except InputError:
            raise
        except (ACTRError, KeyError, ArithmeticError, TypeError, ValueError, NameError) as error:
            cause = "it changes an empty buffer" if isinstance(error, KeyError) else error
            rules = [h.name for h in agent.happenings if h.module == "procedural"]
            raise agent.failure(f"pyactr failed after rule '{rules[-1]}': {cause}") from error
    return agent


@contextmanager
def _seeded(agent: Agent, key: int) -> Iterator[None]:
    """pyactr's noise becomes the compiled engine's. EMMA's comes from NumPy's global generator."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(key % 2**32)  # noqa: NPY002
    try:
        with patch.object(utilities, "calculate_instantaneous_noise", partial(agent.noise, key)):
            yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def simulate(
    program: Program,
    passages: Sequence[range],
    values: Mapping[str, float],
    seed: int,
    number: int = 0,
) -> list[Agent]:
    """The run of this number. A passage starts afresh, except for the utilities learnt."""
    agents: list[Agent] = []
    for rows in passages:
        agent = Agent(program, rows, values)
        for name in program.rules if agents else ():
            agent.productions[name]["utility"] = agents[-1].productions[name]["utility"]
        with _seeded(
            agent, passage_key(seed % 2**63, number, program.facts.item_number(rows.start))
        ):
            agents.append(run(agent))
    return agents


def simulated_events(
    program: Program,
    passages: Sequence[range],
    values: Mapping[str, float],
    seed: int,
    jobs: int | None,
    number: int = 0,
) -> pd.DataFrame:
    learns = program.file.pyactr.get("utility_learning")
    size = len(passages) if learns else max(1, len(passages) // PARTS)
    parts = [passages[start : start + size] for start in range(0, len(passages), size)]
    work = partial(_events, program, values, seed, number)
    return pd.concat(run_parts(work, parts, jobs, "Reading"), ignore_index=True)


def _events(
    program: Program, values: Mapping[str, float], seed: int, number: int, passages: Sequence[range]
) -> pd.DataFrame:
    agents = simulate(program, passages, values, seed, number)
    events = [
        (agent.rows[h.position], h.module, h.process, h.name, h.start, h.start + h.seconds, h.chunk)
        for agent in agents
        for h in agent.happenings
        if h.position < len(agent.rows)
    ]
    columns = ["row", "module", "process", "name", "start_ms", "end_ms", "chunk"]
    table = pd.DataFrame(events, columns=columns, dtype=object).infer_objects()
    table[["start_ms", "end_ms"]] *= 1000
    table["chunk"] = [_described(chunk) for *_, chunk in events]
    return table


def _described(chunk: Chunk | None) -> str:
    if chunk is None:
        return ""
    shown = [f"{slot}={value}" for slot, value in slots(chunk).items() if slot not in CHUNK_SLOTS]
    return f"{chunk.typename}({', '.join(shown)})"
