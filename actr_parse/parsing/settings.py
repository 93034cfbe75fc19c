"""How a parser is asked to work."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral

from actr_parse.errors import InputError

MAX_BEAM = 2000
MAX_VOTERS = 1000
DEEPEST = 20


@dataclass(frozen=True)
class ParserSettings:
    """`None` stands for the parser's own setting. A parser refuses one that it cannot heed.

    beam         how many parses are kept after each word
    voters       how many of the most active chunks decide each step
    gold_trees   continue from the correct parse after each word, where a sentence has one
    lookahead    let a shift-reduce parser see the next word; no predicted time ever uses it
    cue_weights  weights W that replace the memory's, by cue; 0 hides a cue
    max_depth    how many fragments a neural parser may store
    """

    beam: int | None = None
    voters: int | None = None
    gold_trees: bool = False
    lookahead: bool = True
    cue_weights: Mapping[str, float] = field(default_factory=dict)
    max_depth: int | None = None

    def __post_init__(self) -> None:
        # Parsers differ in how wide a beam they allow, so each checks that for itself.
        for name, limit in (("beam", None), ("voters", MAX_VOTERS), ("max_depth", DEEPEST)):
            value = getattr(self, name)
            is_whole = isinstance(value, Integral) and not isinstance(value, bool)
            if value is not None and not (is_whole and 1 <= value <= (limit or value)):
                span = f"from 1 to {limit}" if limit else "of 1 or more"
                raise InputError(f"{name} must be a whole number {span}, not {value!r}.")
        for name in ("gold_trees", "lookahead"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}.")
        if not isinstance(self.cue_weights, Mapping):
            raise InputError("cue_weights must be a table of cue = weight.")
