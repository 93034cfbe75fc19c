"""How a memory is used to parse."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from actr_parse.errors import InputError

MAX_BEAM = 2000
MAX_VOTERS = 1000


@dataclass(frozen=True)
class ParserSettings:
    """`None` stands for the memory's own setting.

    beam         how many parses are kept after each word
    voters       how many of the most active chunks decide each step
    gold_trees   continue from the correct parse after each word, where a sentence has one
    lookahead    let a shift-reduce parser see the next word; no predicted time ever uses it
    cue_weights  weights W that replace the memory's, by cue; 0 hides a cue
    """

    beam: int | None = None
    voters: int | None = None
    gold_trees: bool = False
    lookahead: bool = True
    cue_weights: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, limit in (("beam", MAX_BEAM), ("voters", MAX_VOTERS)):
            value = getattr(self, name)
            if value is not None and (type(value) is not int or not 1 <= value <= limit):
                raise InputError(f"{name} must be a whole number from 1 to {limit}, not {value!r}.")
        for name in ("gold_trees", "lookahead"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        if not isinstance(self.cue_weights, Mapping):
            raise InputError("cue_weights must be a table of cue = weight.")
