"""Each kind of left-corner memory, made ready once for each set of settings."""

from functools import lru_cache

from actr_parse.errors import InputError
from actr_parse.memory.store import Memory
from actr_parse.memory.table import check_cue_weights
from actr_parse.parsing.left_corner import exemplars
from actr_parse.parsing.left_corner.prepared import PreparedMemory
from actr_parse.parsing.left_corner.prototypes import prepared as prototypes
from actr_parse.parsing.settings import ParserSettings


def prepare(memory: Memory, settings: ParserSettings) -> PreparedMemory:
    cues = {cue for table in memory.all_tables.values() for cue in table.cues}
    check_cue_weights(settings.cue_weights, cues)
    return _prepared(memory, settings.beam, tuple(sorted(settings.cue_weights.items())))


@lru_cache(maxsize=2)
def _prepared(
    memory: Memory, width: int | None, cue_weights: tuple[tuple[str, float], ...]
) -> PreparedMemory:
    kinds = {
        exemplars.LAYOUT: exemplars.PreparedExemplars,
        prototypes.LAYOUT: prototypes.PreparedPrototypes,
    }
    try:
        prepared = kinds[memory.meta["layout"]](memory, width, dict(cue_weights))
        if prepared.is_consistent():
            return prepared
    except InputError:
        raise
    except (LookupError, TypeError, ValueError):
        pass
    raise InputError(
        f"{memory.name}: not a left-corner memory that this release can use. Harvest it again."
    )
