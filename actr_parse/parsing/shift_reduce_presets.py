"""The named ways to make and use a shift-reduce memory."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """`weights` names the cues, in the order by which chunks are sorted for the index.

    With `noise` 0 each of the `voters` has one vote; otherwise they share by activation.
    """

    weights: Mapping[str, float]
    noise: float
    voters: int
    beam: int
    outward: bool = False  # binarise from the head outward, not to the right
    function_tags: bool = True
    all_gaps: bool = True  # or only fillers and their gaps


_PAPER_CUES = (
    "tree0_label tree1_label next_tag tree0_head_tag tree1_head_tag tree2_label tree0_left "
    "tree0_right previous_action tree1_left tree1_right tree2_head_tag tree3_label antecedent "
    "tree0_head next_word tree1_head tree2_head tree3_head"
)
PAPER = Preset(dict.fromkeys(_PAPER_CUES.split(), 1.0), noise=0.0, voters=3, beam=1)

PRESETS = {"paper": PAPER}
DEFAULT_PRESET = "paper"
