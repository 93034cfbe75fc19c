"""The state of a left-corner parse as one row of numbers, and what each step does to it.

The row is the reader's goal buffer: every cue is one of its slots. It holds the deepest fragment
in full and points to the row that holds the fragment below, so a step costs the same at any
depth. Harvest, search and explanation all go through these functions.
"""

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Ints
from actr_parse.compiled import compiled, inner
from actr_parse.hashing import mix
from actr_parse.transitions.left_corner import decisions as left_corner
from actr_parse.transitions.left_corner.grammar import (
    CLOSE_QUOTE,
    END,
    NULL,
    OPEN_QUOTE,
    SILENT_WH,
    VERB,
    Grammar,
)

next_depth = inner(left_corner.next_depth)

# fmt: off
SLOTS = (
    # Records of the deepest fragment, on which no later step depends.
    "holder", "below", "phrases",
    # The deepest fragment: its top, the phrase whose right child is awaited, and the one above.
    "depth", "below_hash", "awaited_below", "on_spine",
    "top", "top_start", "top_head", "top_head_tag", "top_last", "top_before_last",
    "bottom", "goal", "parent", "phrase", "head", "head_tag", "first",
    "left", "left_class", "before_left", "left_head", "left_head_tag", "left_use",
    "above", "above_head",
    # The constituent that the word has finished.
    "done", "done_class", "done_head", "done_head_tag", "done_last", "done_before_last",
    "done_start", "done_size",
    # Words, and up to three fillers, each with its place and the depth of its clause.
    "word", "lemma", "tag", "tag_class", "gap", "use", "last_word", "last_tag", "quoting",
    "filler", "filler_place", "filler_depth", *(f"outer_filler_{n}" for n in range(6)),
    # Records of the last word's steps.
    "previous", "left_start", "closed", "gap_filler",
    "took_lemma", "took_gap", "took_chain", "took_top",
)
(
    HOLDER, BELOW, PHRASES,
    DEPTH, BELOW_HASH, AWAITED_BELOW, ON_SPINE,
    TOP, TOP_START, TOP_HEAD, TOP_HEAD_TAG, TOP_LAST, TOP_BEFORE_LAST,
    BOTTOM, GOAL, PARENT, PHRASE, HEAD, HEAD_TAG, FIRST,
    LEFT, LEFT_CLASS, BEFORE_LEFT, LEFT_HEAD, LEFT_HEAD_TAG, LEFT_USE,
    ABOVE, ABOVE_HEAD,
    DONE, DONE_CLASS, DONE_HEAD, DONE_HEAD_TAG, DONE_LAST, DONE_BEFORE_LAST,
    DONE_START, DONE_SIZE,
    WORD, LEMMA, TAG, TAG_CLASS, GAP, USE, LAST_WORD, LAST_TAG, QUOTING,
    FILLER, FILLER_PLACE, FILLER_DEPTH, _, _, _, _, _, _,
    PREVIOUS, LEFT_START, CLOSED, GAP_FILLER,
    TOOK_LEMMA, TOOK_GAP, TOOK_CHAIN, TOOK_TOP,
) = range(len(SLOTS))
# fmt: on
WIDTH = len(SLOTS)
LABEL_SLOTS = (  # of those that may be cues, the ones that always hold a label's symbol
    *(AWAITED_BELOW, TOP, BOTTOM, GOAL, PARENT, PHRASE, FIRST, LEFT, BEFORE_LEFT, LEFT_HEAD_TAG),
    *(ABOVE, DONE, DONE_HEAD_TAG, DONE_LAST, DONE_BEFORE_LAST, DONE_SIZE, TAG, TAG_CLASS, GAP),
    *(LAST_TAG, QUOTING, FILLER),
)
WORD_SLOTS = (TOP_HEAD, HEAD, LEFT_HEAD, ABOVE_HEAD, DONE_HEAD, WORD, LEMMA, LAST_WORD)
_SALTS = np.random.default_rng(0).integers(2**62, size=WIDTH) * 2 + 1
_SIZES = np.repeat([1, 2, 3, 4, 5, 6, 7], [1, 1, 1, 2, 3, 6, 1])  # a constituent's, by its tokens

STEPS = ("tag", "word", "gap", "chain", "top", "bottom")
TAG_STEP, WORD_STEP, GAP_STEP, CHAIN_STEP, TOP_STEP, BOTTOM_STEP = range(len(STEPS))


def first_rows(size: int) -> Ints:
    """Room for `size` states. The first is the start of a sentence, which awaits END."""
    rows = np.empty((size, WIDTH), np.int32)
    rows[0] = 0
    rows[0, [BOTTOM, GOAL]] = END
    return rows


@inner
def slots_hash(row: Ints, first: int, end: int) -> int:
    # Independent products, which the processor can overlap, rather than a chain of rounds.
    code = 0
    for slot in range(first, end):
        code += row[slot] * _SALTS[slot]
    return mix(code, 0)


@inner
def _use(grammar: Grammar, lemma: int) -> int:
    return grammar.use[min(lemma, len(grammar.use) - 1)]


@inner
def _class(grammar: Grammar, label: int, lemma: int) -> int:
    if grammar.word_class[label] == VERB:
        return grammar.verb_class[min(lemma, len(grammar.verb_class) - 1)]
    return grammar.word_class[label]


@inner
def _drop_filler(row: Ints) -> None:
    for slot in range(FILLER, PREVIOUS):
        row[slot] = row[slot + 3] if slot + 3 < PREVIOUS else 0


@inner
def _carry_filler(row: Ints, label: int, place: int) -> None:
    for slot in range(PREVIOUS - 1, FILLER_DEPTH, -1):
        row[slot] = row[slot - 3]
    row[FILLER], row[FILLER_PLACE], row[FILLER_DEPTH] = label, place, row[DEPTH]


@inner
def take_tag(grammar: Grammar, row: Ints, tag: int) -> None:
    row[PREVIOUS], row[TAG], row[TAG_CLASS] = row[HOLDER], tag, grammar.word_class[tag]
    row[GAP_FILLER] = -1


@inner
def take_word(grammar: Grammar, row: Ints, word: int, lemma: int) -> None:
    row[WORD], row[LEMMA], row[USE] = word, lemma, _use(grammar, lemma)
    if row[TAG] == OPEN_QUOTE or row[TAG] == CLOSE_QUOTE:
        row[QUOTING] = row[TAG] == OPEN_QUOTE


@inner
def take_gap(row: Ints, gap: int) -> None:
    """A gap uses up the filler that was met last."""
    if gap and row[FILLER]:
        row[GAP], row[GAP_FILLER] = gap, row[FILLER_PLACE]
        _drop_filler(row)


@inner
def take_chain(grammar: Grammar, row: Ints, chain: int, place: int, held: Ints) -> None:
    """The word finishes a constituent: itself, or the whole fragment if that awaited one word."""
    label = chain if chain else row[TAG]
    row[TOOK_CHAIN], row[CLOSED] = chain, grammar.phrases[chain]
    row[DONE_HEAD], row[DONE_HEAD_TAG] = row[LEMMA], row[TAG]
    if row[BOTTOM] != NULL:
        row[DONE], row[DONE_START], row[DONE_LAST] = label, place, row[TAG] if chain else 0
    else:
        row[DONE], row[DONE_START] = row[TOP], row[TOP_START]
        row[DONE_LAST] = grammar.outer[label] if row[ON_SPINE] else row[TOP_LAST]
        row[DONE_BEFORE_LAST] = row[TOP_BEFORE_LAST]
        row[CLOSED] += row[PHRASES]
        if row[TOP_HEAD]:
            row[DONE_HEAD], row[DONE_HEAD_TAG] = row[TOP_HEAD], row[TOP_HEAD_TAG]
        while row[FILLER] and row[FILLER_DEPTH] >= row[DEPTH]:
            _drop_filler(row)
        below = row[BELOW]
        for slot in range(DONE):
            row[slot] = held[below, slot]
    row[DONE_CLASS] = _class(grammar, row[DONE], row[DONE_HEAD])
    row[DONE_SIZE] = _SIZES[min(place - row[DONE_START], len(_SIZES) - 1)]


@inner
def take_top(grammar: Grammar, row: Ints, top: int) -> None:
    """The finished constituent becomes the left child of a new top, or of the awaited bottom."""
    row[TOOK_TOP], row[LEFT_START] = top, row[DONE_START]
    parent = row[BOTTOM] if top == NULL else top
    same_phrase = top == NULL and grammar.phrases[parent] == 0
    if top != NULL:
        row[BELOW_HASH] = slots_hash(row, DEPTH, DONE) >> 33
        row[BELOW], row[AWAITED_BELOW] = row[HOLDER], row[BOTTOM]
        row[TOP], row[TOP_START], row[ON_SPINE] = top, row[DONE_START], 1
        row[TOP_HEAD] = row[TOP_HEAD_TAG] = row[TOP_LAST] = row[TOP_BEFORE_LAST] = row[PHRASES] = 0
    elif not same_phrase:
        row[ON_SPINE] = 0
    row[DEPTH] = next_depth(row[DEPTH], False, top == NULL)
    row[PHRASES] += grammar.phrases[parent]
    if not same_phrase:
        row[ABOVE] = row[PHRASE]
        row[ABOVE_HEAD] = row[HEAD] if row[HEAD] else row[LEFT_HEAD]
        row[HEAD] = row[HEAD_TAG] = row[LEFT] = 0
        row[FIRST] = grammar.outer[row[DONE]]
    row[PARENT], row[PHRASE] = parent, grammar.inner[parent]
    continued = grammar.phrases[row[DONE]] == 0
    row[BEFORE_LEFT] = row[DONE_BEFORE_LAST] if continued else row[LEFT]
    row[LEFT] = row[DONE_LAST] if continued else grammar.outer[row[DONE]]
    row[LEFT_CLASS] = _class(grammar, row[LEFT], row[DONE_HEAD])
    row[LEFT_HEAD], row[LEFT_HEAD_TAG] = row[DONE_HEAD], row[DONE_HEAD_TAG]
    row[LEFT_USE] = _use(grammar, row[DONE_HEAD])
    if not row[HEAD] and (continued or grammar.heads[row[PHRASE], row[LEFT]]):
        row[HEAD], row[HEAD_TAG] = row[DONE_HEAD], row[DONE_HEAD_TAG]
    if not row[TOP_HEAD]:
        row[TOP_HEAD], row[TOP_HEAD_TAG] = row[HEAD], row[HEAD_TAG]
    row[BOTTOM] = row[GOAL] = 0


@inner
def take_bottom(grammar: Grammar, row: Ints, bottom: int, place: int) -> None:
    """Await a right child, pick up a filler if a clause has opened with one, and move on."""
    row[BOTTOM] = bottom
    row[GOAL] = grammar.word_goal[row[PHRASE]] if bottom == NULL else bottom
    if row[ON_SPINE]:
        row[TOP_LAST], row[TOP_BEFORE_LAST] = grammar.outer[bottom], row[LEFT]
    if grammar.fronted[row[LEFT]] and grammar.takes_filler[row[PHRASE]]:
        _carry_filler(row, row[LEFT], place)
    if grammar.silent_filler[bottom]:
        _carry_filler(row, SILENT_WH, place)
    row[LAST_TAG], row[LAST_WORD] = row[TAG], row[WORD]
    row[TOOK_LEMMA], row[TOOK_GAP] = row[LEMMA], row[GAP]
    for slot in range(DONE, LAST_WORD):
        row[slot] = 0


@compiled
def take_steps(grammar: Grammar, held: Ints, start: int, place: int, steps: Ints) -> Ints:
    """The state before each of a word's steps and after the last, from the state `held[start]`.

    `steps` has a symbol for each of `STEPS`, and then the word's lemma.
    """
    states = np.empty((len(STEPS) + 1, WIDTH), np.int32)
    row = held[start].copy()
    for step in range(len(STEPS) + 1):
        for slot in range(WIDTH):
            states[step, slot] = row[slot]
        if step == TAG_STEP:
            take_tag(grammar, row, steps[step])
        elif step == WORD_STEP:
            take_word(grammar, row, steps[step], steps[-1])
        elif step == GAP_STEP:
            take_gap(row, steps[step])
        elif step == CHAIN_STEP:
            take_chain(grammar, row, steps[step], place, held)
        elif step == TOP_STEP:
            take_top(grammar, row, steps[step])
        elif step == BOTTOM_STEP:
            take_bottom(grammar, row, steps[step], place)
    return states


@compiled
def _follow(grammar: Grammar, held: Ints, steps: Ints) -> None:
    for place in range(len(steps)):
        after = take_steps(grammar, held, place, place, steps[place])[-1]
        for slot in range(WIDTH):
            held[place + 1, slot] = after[slot]
        held[place + 1, HOLDER] = place + 1


def follow(grammar: Grammar, steps: Ints) -> Ints:
    """The states before, between and after the words of a given derivation."""
    held = first_rows(len(steps) + 1)
    _follow(grammar, held, steps)
    return held


def steps_taken(rows: Ints) -> Ints:
    """The steps that led to these states, as `take_steps` wants them."""
    return rows.take([LAST_TAG, LAST_WORD, TOOK_GAP, TOOK_CHAIN, TOOK_TOP, BOTTOM, TOOK_LEMMA], -1)


def contexts_of(grammar: Grammar, held: Ints, rows: np.ndarray, places: np.ndarray) -> Ints:
    """[word, step, slot]: the state before each step that led to these rows of `held`."""
    return _contexts(grammar, held, held[rows, PREVIOUS], places, steps_taken(held[rows]))


@compiled
def _contexts(grammar: Grammar, held: Ints, starts: Ints, places: np.ndarray, steps: Ints) -> Ints:
    contexts = np.empty((len(starts), len(STEPS), WIDTH), np.int32)
    for i in range(len(starts)):
        states = take_steps(grammar, held, np.int64(starts[i]), places[i], steps[i])
        for step in range(len(STEPS)):
            for slot in range(WIDTH):
                contexts[i, step, slot] = states[step, slot]
    return contexts


def retrieved(contexts: Ints) -> NDArray[np.bool_]:
    """[word, step]: which steps are retrieved. A gap needs a filler, and END follows by rule."""
    needed = np.ones(contexts.shape[:2], bool)
    needed[:, GAP_STEP] = contexts[:, GAP_STEP, FILLER] != 0
    needed[:, BOTTOM_STEP] = contexts[:, BOTTOM_STEP, DEPTH] > 0
    return needed
