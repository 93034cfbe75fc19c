"""pyactr's retrieval buffer and memory, able to answer from the lexicon and the parse."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pyactr import declarative, utilities
from pyactr.chunks import Chunk

from actr_parse.reading.model.productions import slots

ID_PREFIX = "word#"


def word_id(position: int) -> str:
    """What the screen shows in place of a word: pyactr would misread `wow!` or `None`."""
    return f"{ID_PREFIX}{position}"


def position_of(value: Any) -> int | None:
    is_id = isinstance(value, str) and value.startswith(ID_PREFIX)
    return int(value[len(ID_PREFIX) :]) if is_id and value[len(ID_PREFIX) :].isdigit() else None


class DiscardingMemory(declarative.DecMem):
    """Takes cleared chunks that nothing will ask for again."""

    def add(self, element: Chunk, time: float = 0) -> None:
        pass


class _Fans(Counter):
    """Stands where pyactr keeps the fans that it has counted, and counts without the cue itself."""

    def __init__(self, memory: declarative.DecMem) -> None:
        self.memory = memory

    def __contains__(self, key: object) -> bool:
        return True

    def __missing__(self, key: Any) -> int:
        slot, value = key if isinstance(key, tuple) else (None, key)
        held = [pair for chunk in self.memory for pair in slots(chunk).items()]
        return sum(own.values == value and slot in (None, name) for name, own in held)


class ObservedMemory(declarative.DecMem):
    """Notes which chunks a search weighs (pyactr looks up the uses of those alone), and the
    `cause` of each use: the happening at whose end the chunk came into memory."""

    def __init__(self, cue_in_fan: bool = True) -> None:
        super().__init__()
        if not cue_in_fan:
            self.restricted_number_chunks = self.unrestricted_number_chunks = _Fans(self)
        self.weighed: list[Chunk] = []
        self.searched_at = math.inf
        self.cause: Any = None
        self.causes: dict[Chunk, list[Any]] = {}

    def add(self, element: Chunk, time: float = 0) -> None:
        super().add(element, time)
        self.causes.setdefault(element, []).append(self.cause)

    def forget(self) -> None:
        self._data.clear()
        self.causes.clear()
        self.restricted_number_chunks.clear()
        self.unrestricted_number_chunks.clear()

    def __getitem__(self, chunk: Chunk) -> Any:
        """pyactr means to pass over a use made just now, but with optimized_learning it fails."""
        self.weighed.append(chunk)
        uses = super().__getitem__(chunk)
        return uses[uses < self.searched_at]


@dataclass(frozen=True)
class Candidate:
    """A chunk that a search weighed. Its activation is its base level from `uses`, plus
    `spreading` + `sources`·strength_of_association − `mismatches`·mismatch_penalty."""

    uses: tuple[Any, ...]
    spreading: float
    sources: float
    mismatches: float


class RetrievalBuffer(declarative.DecMemBuffer):
    """`look_up` answers the chunk types of `[retrievals]`; pyactr searches for all others."""

    def __init__(
        self,
        look_up: Callable[[Chunk], tuple[Chunk | None, float] | None],
        searched: Callable[[Chunk | None, float, list[Candidate]], Any],
        rehearse: bool,
    ) -> None:
        super().__init__()
        self._look_up, self._searched, self._rehearse = look_up, searched, rehearse
        self.answer: Chunk | None = None
        self._remember = False
        self._search: Any = None

    def clear(self, time: float = 0) -> None:
        if self._remember:
            super().clear(time)
        self._data.clear()

    def add(self, elem: Chunk, time: float = 0) -> None:
        last_rule, self.dm.cause = self.dm.cause, self._search
        super().add(elem, time)
        self.dm.cause = last_rule
        self._remember = self._rehearse and elem is not self.answer

    def retrieve(
        self,
        time: float,
        otherchunk: Chunk,
        actrvariables: dict[str, Any],
        buffers: dict[str, Any],
        extra_tests: dict[str, Any],
        model_parameters: dict[str, Any],
    ) -> tuple[Chunk | None, float]:
        wanted = {
            slot: utilities.check_bound_vars(actrvariables, value, negative_impossible=False)
            for slot, value in slots(otherchunk).items()
        }
        request = Chunk(otherchunk.typename, **wanted)
        if (found := self._look_up(request)) is not None:
            self.clear(time)
            self.answer = found[0]
            return found
        self.dm.weighed.clear()
        # Uses are timed to 0.1 ms, so one made just now would otherwise be a moment old.
        now = round(time, 4)
        self.dm.searched_at = now if model_parameters["decay"] else math.inf
        chunk, seconds = super().retrieve(
            now, otherchunk, actrvariables, buffers, extra_tests, model_parameters
        )
        self.dm.searched_at = math.inf
        weighed = list(self.dm.weighed)
        candidates = [self._candidate(c, request, time, buffers, model_parameters) for c in weighed]
        self._search = self._searched(chunk, seconds, [c for c in candidates if c.uses])
        return chunk, self._search.seconds

    def _candidate(
        self, chunk: Chunk, request: Chunk, now: float, buffers: Any, settings: dict[str, Any]
    ) -> Candidate:
        without, with_unit_strength = (
            utilities.spreading_activation(
                chunk,
                buffers,
                self.dm,
                settings["buffer_spreading_activation"],
                strength,
                settings["spreading_activation_restricted"],
                settings["association_only_from_chunks"],
            )
            for strength in (0, 1)
        )
        mismatches = -request.match(chunk, True) if settings["partial_matching"] else 0
        timed = zip(self.dm[chunk], self.dm.causes.get(chunk, ()), strict=False)
        uses = tuple(cause for time, cause in timed if time < round(now, 4))
        return Candidate(uses, without, with_unit_strength - without, mismatches)
