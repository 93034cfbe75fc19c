"""The shift-reduce parser's states, its legal steps and its cues, for compiled code.

A sentence has one array of rows. Each step adds a row that is both the new state and the tree on
top of its stack, and points to earlier rows, so the parses in a beam share what they have in
common. Row 0 is the empty tree. The next rows are the readings of the tokens: a word with a tag.
"""

from collections.abc import Callable, Sequence

import numpy as np

from actr_parse.arrays import Ints, Longs
from actr_parse.compiled import compiled, inner
from actr_parse.transitions.shift_reduce import steps as sr
from actr_parse.trees.node import EMPTY, ROOT

# A row's columns. First symbols: of any tree, of a token, and of a state.
LABEL, LEMMA, WORD, CLASS, ACTION, CARRYING, LENGTH = range(7)
# Other rows: parts of the tree, the tree under it on the stack, the state before the step, the
# next token's reading, the innermost filler that awaits a gap, and the filler that this gap took.
HEAD, LEFT, RIGHT, FIRST, LAST, BELOW, BEFORE, NEXT, FILLER, FILLED = range(7, 17)
# Counts: the step taken, tokens shifted, tokens in the tree, trees on the stack, gaps since the
# last shift, and unary reductions in a row.
STEP, POSITION, TOKENS, DEPTH, GAPS, UNARIES = range(17, 23)
COLUMNS = 23

# An encoded step's columns, after LABEL and, for a gap, LEMMA. FILLER_BACK is how many steps
# earlier a gold gap's filler was built; a retrieved gap takes the innermost filler.
KIND, STEP_ACTION, HEAD_LEFT, IS_FILLER, FILLER_BACK = range(2, 7)
SHIFT, UNARY, BINARY, PART, GAP, LINKED_GAP, UNARY_ROOT, BINARY_ROOT = range(8)

# A shift-reduce memory's first symbols, so that compiled code knows their numbers.
SIZES = ("0", "1", "2", "3", "4", "5-6", "7-9", "10-14", "15+")
FIXED_SYMBOLS = ("", "no", "yes", "<end>", *SIZES)
_NO, _YES, END = 1, 2, 3
_SIZE_SYMBOLS = 4 + np.array([0, 1, 2, 3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 7, 7, 8], np.int32)

_OF_A_TREE = {
    "label": (LABEL,),
    "head": (HEAD, LEMMA),
    "head_tag": (HEAD, LABEL),
    "left": (LEFT, LABEL),
    "right": (RIGHT, LABEL),
    "head_class": (HEAD, CLASS),
    "first_word": (FIRST, WORD),
    "last_word": (LAST, WORD),
    "left_head_tag": (LEFT, HEAD, LABEL),
    "right_head_class": (RIGHT, HEAD, CLASS),
    "left_right": (LEFT, RIGHT, LABEL),
    "right_left": (RIGHT, LEFT, LABEL),
    "right_right": (RIGHT, RIGHT, LABEL),
    "length": (LENGTH,),
}
# Each cue is a path of columns from the state. Tree 0 is the top of the stack.
CUES = {
    f"tree{depth}_{name}": (BELOW,) * depth + path
    for depth in range(4)
    for name, path in _OF_A_TREE.items()
} | {
    "antecedent": (CARRYING,),
    "previous_action": (ACTION,),
    "filler": (FILLER, LABEL),
    "next_word": (NEXT, WORD),
    "next_tag": (NEXT, LABEL),
    "next_class": (NEXT, CLASS),
}
_TAG_CLASSES = {"MD": "VB", "PRP": "NN", "PRP$": "DT", "WDT": "WP", "WP$": "WP", "WRB": "WP"}


def cue_paths(cues: Sequence[str]) -> Ints:
    """For each cue, its path's length and then the path."""
    paths = np.zeros((len(cues), 1 + max(map(len, CUES.values()))), np.int32)
    for row, cue in zip(paths, cues, strict=True):
        row[: 1 + len(CUES[cue])] = len(CUES[cue]), *CUES[cue]
    return paths


def sees_ahead(cue: str) -> bool:
    return CUES[cue][0] == NEXT


def encode_token(word: str, tag: str, lemma: str, symbol: Callable[[str], int]) -> list[int]:
    """A reading's columns, from LABEL to CLASS."""
    word_class = _TAG_CLASSES.get(tag, tag[:2])
    return [symbol(name) for name in (tag, lemma, word.lower(), word_class)]


def step_kind(step: sr.Step) -> int:
    """Steps of one kind are legal in the same states."""
    if step.action == sr.SHIFT:
        return SHIFT
    if step.action == sr.GAP:
        return LINKED_GAP if step.link else GAP
    if step.action == sr.UNARY:
        return UNARY_ROOT if step.label == ROOT else UNARY
    return BINARY_ROOT if step.label == ROOT else PART if step.label[:1] == sr.PART else BINARY


def encode_step(step: sr.Step, symbol: Callable[[str], int]) -> list[int]:
    """A gap is a leaf whose word is the empty element."""
    gap, kind = step.action == sr.GAP, step_kind(step)
    label, word = map(symbol, (EMPTY, step.label) if gap else (step.label, ""))
    is_filler = bool(step.link) and not gap
    return [label, word, kind, symbol(step.action), step.head == "left", is_filler, 0]


@compiled
def new_rows(readings: Ints, room: int) -> Ints:
    """The empty tree, the readings, the end of the sentence, and room for states."""
    rows = np.zeros((len(readings) + 2 + room, COLUMNS), np.int32)
    for reading in range(len(readings) + 1):
        for column in range(readings.shape[1]):
            rows[reading + 1, column] = (
                readings[reading, column] if reading < len(readings) else END
            )
    return rows


@inner
def legal_kinds(rows: Ints, state: int, tokens: int) -> int:
    """A bit for each kind of step that the state allows in a sentence of so many tokens."""
    depth, words_left = rows[state, DEPTH], rows[state, POSITION] < tokens
    kinds = 1 << SHIFT if words_left else 0
    if rows[state, GAPS] < sr.MAX_GAPS:
        kinds |= 1 << GAP | (1 << LINKED_GAP if rows[state, FILLER] else 0)
    if depth >= 1 and rows[state, UNARIES] < sr.MAX_UNARY:
        kinds |= 1 << UNARY
    if depth >= 2:
        kinds |= 1 << BINARY | (1 << PART if words_left or depth > 2 else 0)
    if not words_left and 1 <= depth <= 2:
        kinds |= 1 << (UNARY_ROOT if depth == 1 else BINARY_ROOT)
    return kinds


@inner
def ends_word(kind: int) -> bool:
    return kind in (SHIFT, UNARY_ROOT, BINARY_ROOT)


@inner
def read_cues(rows: Ints, state: int, paths: Ints, query: Ints) -> None:
    for cue in range(len(paths)):
        value = state
        for hop in range(1, paths[cue, 0] + 1):
            value = rows[value, paths[cue, hop]]
        query[cue] = value


@inner
def take_step(rows: Ints, state: int, new: int, steps: Ints, step: int) -> None:
    """Write into row `new` the state after `steps[step]`. After a shift, the caller sets NEXT."""
    kind = steps[step, KIND]
    for column in range(COLUMNS):
        rows[new, column] = 0
    for column in (NEXT, FILLER, POSITION, GAPS):
        rows[new, column] = rows[state, column]
    if kind in (SHIFT, GAP, LINKED_GAP):
        _push_leaf(rows, state, new, steps, step)
    else:
        _reduce(rows, state, new, steps, step)
    rows[new, STEP], rows[new, BEFORE], rows[new, ACTION] = step, state, steps[step, STEP_ACTION]
    rows[new, DEPTH] = rows[rows[new, BELOW], DEPTH] + 1
    rows[new, CARRYING] = _YES if rows[new, FILLER] else _NO
    rows[new, LENGTH] = _SIZE_SYMBOLS[min(rows[new, TOKENS], len(_SIZE_SYMBOLS) - 1)]


@inner
def _push_leaf(rows: Ints, state: int, new: int, steps: Ints, step: int) -> None:
    rows[new, HEAD] = rows[new, FIRST] = rows[new, LAST] = new
    rows[new, BELOW] = state if rows[state, DEPTH] else 0
    if steps[step, KIND] == SHIFT:
        for column in range(CLASS + 1):
            rows[new, column] = rows[rows[state, NEXT], column]
        rows[new, POSITION] += 1
        rows[new, TOKENS], rows[new, GAPS] = 1, 0
        return
    rows[new, LABEL] = rows[new, CLASS] = steps[step, LABEL]
    rows[new, LEMMA] = rows[new, WORD] = steps[step, LEMMA]
    rows[new, GAPS] += 1
    if steps[step, KIND] == LINKED_GAP:
        filler = rows[state, FILLER]
        rows[new, FILLED], rows[new, FILLER] = filler, rows[rows[filler, BEFORE], FILLER]
    if steps[step, FILLER_BACK]:
        rows[new, FILLED] = new - steps[step, FILLER_BACK]


@inner
def _reduce(rows: Ints, state: int, new: int, steps: Ints, step: int) -> None:
    unary = steps[step, KIND] in (UNARY, UNARY_ROOT)
    left, right = (state, 0) if unary else (rows[state, BELOW], state)
    rows[new, LABEL] = steps[step, LABEL]
    rows[new, LEFT], rows[new, RIGHT], rows[new, BELOW] = left, right, rows[left, BELOW]
    rows[new, HEAD] = rows[left if steps[step, HEAD_LEFT] else state, HEAD]
    rows[new, FIRST], rows[new, LAST] = rows[left, FIRST], rows[state, LAST]
    rows[new, TOKENS] = rows[left, TOKENS] + rows[right, TOKENS]
    rows[new, UNARIES] = rows[state, UNARIES] + 1 if unary else 0
    if steps[step, IS_FILLER]:
        rows[new, FILLER] = new


@compiled
def follow(readings: Ints, steps: Ints) -> Ints:
    """The rows of a known derivation, one reading a token. Its states come last, in order."""
    rows = new_rows(readings, len(steps) + 1)
    start = len(readings) + 2
    rows[start, NEXT] = 1
    for step in range(len(steps)):
        take_step(rows, start + step, start + step + 1, steps, step)
        rows[start + step + 1, NEXT] = rows[start + step + 1, POSITION] + 1
    return rows


@compiled
def contexts(readings: Ints, steps: Ints, paths: Ints) -> tuple[Ints, Longs]:
    """Before each step of a known derivation, the cues' values and the legal kinds of step."""
    rows = follow(readings, steps)
    values, legal = np.empty((len(steps), len(paths)), np.int32), np.empty(len(steps), np.int64)
    for step in range(len(steps)):
        read_cues(rows, len(readings) + 2 + step, paths, values[step])
        legal[step] = legal_kinds(rows, len(readings) + 2 + step, len(readings))
    return values, legal
