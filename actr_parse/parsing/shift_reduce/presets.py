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
    tolerance: float = 0.0  # how far the beam's retrieval threshold is below a perfect match, in s
    outward: bool = False  # binarise from the head outward, not to the right
    plain: bool = False  # drop function tags, and all empty elements but fillers and their gaps


_PAPER_CUES = (
    "tree0_label tree1_label next_tag tree0_head_tag tree1_head_tag tree2_label tree0_left "
    "tree0_right previous_action tree1_left tree1_right tree2_head_tag tree3_label antecedent "
    "tree0_head next_word tree1_head tree2_head tree3_head"
)
PAPER = Preset(dict.fromkeys(_PAPER_CUES.split(), 1.0), noise=0.0, voters=3, beam=1)

# Weights and noise learned from the Penn Treebank sample's training split. The other
# settings were chosen on its development split.
LEARNED = Preset(
    {
        "tree0_label": 1.28,
        "next_class": 0.82,
        "tree1_label": 0.85,
        "next_tag": 0.33,
        "tree1_head_class": 0.44,
        "antecedent": 0.62,
        "filler": 0.37,
        "tree2_label": 0.39,
        "tree2_head_class": 0.39,
        "tree0_head_class": 0.08,
        "tree0_left": 0.2,
        "tree1_left": 0.19,
        "tree1_right": 0.13,
        "tree0_last_word": 0.45,
        "next_word": 0.4,
        "tree0_head": 0.12,
        "tree0_head_tag": 0.08,
        "tree0_right": 0.04,
        "tree0_first_word": 0.15,
        "tree0_left_head_tag": 0.16,
        "tree0_right_head_class": 0.07,
        "tree0_right_right": 0.06,
        "tree0_length": 0.07,
        "tree1_head": 0.14,
        "tree1_last_word": 0.23,
        "tree1_right_head_class": 0.14,
        "tree1_left_right": 0.18,
        "tree1_right_left": 0.08,
        "tree2_head": 0.16,
        "tree2_right": 0.16,
        "tree3_label": 0.21,
        "previous_action": 0.05,
    },
    noise=3.4,
    voters=24,
    beam=8,
    tolerance=11.0,
    outward=True,
    plain=True,
)

PRESETS = {"learned": LEARNED, "paper": PAPER}
DEFAULT_PRESET = "learned"
