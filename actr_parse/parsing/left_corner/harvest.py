"""From a treebank to a left-corner memory: one table of chunks for each kind of step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.jobs import run_parts
from actr_parse.language.heads import head_index
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.share_weights import Examples, learn_focused
from actr_parse.memory.store import Memory
from actr_parse.memory.table import ChunkTable, Symbols, make_table
from actr_parse.parsing.left_corner import lexicon
from actr_parse.parsing.left_corner.prepared import LAYOUT, SYSTEM, focused, shares_of
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.decisions import NULL
from actr_parse.transitions.left_corner.grammar import (
    RESERVED,
    count_lemmas,
    make_grammar,
    related_labels,
)
from actr_parse.transitions.left_corner.steps import NONE, Steps, derivation, marked
from actr_parse.trees.node import Node

if TYPE_CHECKING:
    from actr_parse.data.corpora.treebanks import Treebank

# Each step's focus, then its other cues: slots of the state, chosen on development data.
CUES = {
    "tag": "goal left_class | parent first before_left left_head left_head_tag above_head "
    "last_word quoting awaited_below",
    "word": "tag | goal last_word left_head above_head",
    "gap": "tag_class | lemma use filler goal left above phrase",
    "chain": "tag bottom | goal lemma left last_word gap filler use",
    "top": "done_class goal | done done_head done_head_tag done_last done_before_last word use "
    "left left_head awaited_below",
    "bottom": "parent left_class | first before_left left_head above above_head word "
    "awaited_below gap filler left_use",
}
# The outcomes that every memory has, so that some step is always legal.
_ALWAYS = {"gap": [NONE], "chain": [NONE], "top": [NULL, "X"], "bottom": [NULL]}
# The lexicon's chunks together have this many times the base odds of the treebank's words.
LEXICON_SIZE = 4.0
_COMMON_WORDS = 30_000
_TREES_PER_PART = 2000


Learned = tuple[ChunkTable, dict[str, Any]]


class Uses(NamedTuple):
    """Every use of one kind of step in a treebank."""

    cues: tuple[str, ...]
    focus: int
    values: Ints
    outcomes: Ints
    outcome_names: list[str]
    sources: Ints
    priors: Floats | None = None
    chosen: np.ndarray | None = None  # the uses that attention is learned from, if not all


def harvest(treebank: "Treebank", jobs: int | None = 1) -> Memory:
    trees = treebank.trees
    parts = [trees[at : at + _TREES_PER_PART] for at in range(0, len(trees), _TREES_PER_PART)]
    derived = run_parts(_derive, parts, jobs, "Deriving trees")
    sentences = [steps for part, _ in derived for steps in part]
    votes = sum((part for _, part in derived), Counter[tuple[str, str, bool]]())
    heads = sorted(key[:2] for key in votes if key[2] and votes[key] > votes[*key[:2], False])
    symbols = _label_symbols(sentences, heads)
    meta: dict[str, Any] = {
        "layout": LAYOUT,
        "labels": len(symbols),
        "heads": heads,
        "lexicon_size": LEXICON_SIZE,
    }

    numbered = [_numbered(steps, symbols) for steps in sentences]
    labels, taken = symbols.names[: meta["labels"]], np.concatenate(numbered)
    lemmas = count_lemmas(labels, *taken[:, [state.TAG_STEP, state.BOTTOM_STEP, -1]].T)
    grammar = make_grammar(labels, heads, lemmas)
    uses = step_uses(numbered, grammar, symbols)
    spellings = _lexical_uses(sentences, symbols, uses["tag"])
    learned = _learn_all(spellings, jobs, "Learning words")
    masses, priors = _word_priors(*learned["lexicon"], uses, symbols)
    uses["word"] = uses["word"]._replace(priors=priors)
    learned |= _learn_all(uses, jobs, "Learning attention")

    meta["tables"] = {name: about for name, (_, about) in learned.items()}
    words = len(uses["tag"].values)
    tables = {name: replace(table, words=words) for name, (table, _) in learned.items()}
    return Memory(
        SYSTEM,
        symbols,
        tables,
        Provenance.of(treebank),
        meta,
        {"tag_masses": masses, "lemma_uses": lemmas},
    )


def _derive(trees: Sequence[Node]) -> tuple[list[list[Steps]], Counter[tuple[str, str, bool]]]:
    """Each tree's steps, and how often a child that is not the last turned out to be the head."""
    votes: Counter[tuple[str, str, bool]] = Counter()
    waiting = [marked(tree) for tree in trees]
    while waiting:
        node = waiting.pop()
        waiting += [child for child in node.children if child.children]
        labels = [child.label for child in node.children]
        head = head_index(node.label, labels)
        votes.update((node.label, x, i == head) for i, x in enumerate(labels[:-1][: head + 1]))
    return [derivation(tree) for tree in trees], votes


def _label_symbols(sentences: list[list[Steps]], heads: list[tuple[str, str]]) -> Symbols:
    """Labels come before words, so that the grammar's tables stay small."""
    labels = {label for steps in sentences for step in steps for label in step[1:]}
    labels |= {label for names in (*heads, *_ALWAYS.values()) for label in names}
    related = {name for label in labels for name in related_labels(label)}
    further = {name for label in related for name in related_labels(label)[:4]}
    return Symbols([*RESERVED, *sorted(labels | related | further)])


def _numbered(steps: list[Steps], symbols: Symbols) -> Ints:
    return np.array([[*map(symbols.add, step.names)] for step in steps], np.int32)


def step_uses(sentences: list[Ints], grammar: state.Grammar, symbols: Symbols) -> dict[str, Uses]:
    cues = {name: tuple(text.replace("|", "").split()) for name, text in CUES.items()}
    slots = {name: [state.SLOTS.index(cue) for cue in names] for name, names in cues.items()}
    found: dict[str, list[Ints]] = {name: [] for name in CUES}
    for source, taken in enumerate(sentences):
        places = np.arange(len(taken))
        contexts = state.contexts_of(grammar, state.follow(grammar, taken), places + 1, places)
        needed = state.retrieved(contexts)
        origin = np.full(len(taken), source, np.int32)
        for step, name in enumerate(state.STEPS):
            rows = np.column_stack([contexts[:, step, slots[name]], taken[:, step], origin])
            found[name].append(rows[needed[:, step]])
    uses = {}
    for name, text in CUES.items():
        rows = np.concatenate(found.pop(name))
        always = np.array([symbols.add(label) for label in _ALWAYS.get(name, [])], np.int32)
        outcomes = np.union1d(rows[:, -2], always)
        uses[name] = Uses(
            cues=cues[name],
            focus=text.split().index("|"),
            values=rows[:, :-2],
            outcomes=np.searchsorted(outcomes, rows[:, -2]).astype(np.int32),
            outcome_names=[symbols.names[symbol] for symbol in outcomes],
            sources=rows[:, -1],
        )
    return uses


def _lexical_uses(sentences: list[list[Steps]], symbols: Symbols, tags: Uses) -> dict[str, Uses]:
    """Chunks that give a word's tag from its spelling, and its capitals from its tag."""
    cases = ["lower", "capital", "upper"]
    words = Counter(step.word.lower() for steps in sentences for step in steps)
    entries = {word: [symbols.add(cue) for cue in lexicon.lexical_cues(word)] for word in words}
    spelt, capitals = [], []
    for steps in sentences:
        tokens = tuple(step.word for step in steps)
        for place, step in enumerate(steps):
            spelt.append(entries[step.word.lower()])
            opening = symbols.add(lexicon.opens(tokens, place))
            case = cases.index(lexicon.capitals(step.word))
            capitals.append((symbols.add(step.tag), opening, spelt[-1][0], case))
    cased = np.array(capitals, np.int32)
    # A common word's own chunks settle its tags; the other cues must suit the rare ones.
    rare = np.random.default_rng(0).random(len(cased)) < 3 / np.bincount(cased[:, 2])[cased[:, 2]]
    return {
        "lexicon": tags._replace(
            cues=lexicon.LEXICAL_CUES, focus=0, values=np.array(spelt, np.int32), chosen=rare
        ),
        "capitals": Uses(lexicon.CAPITAL_CUES, 3, cased[:, :3], cased[:, 3], cases, tags.sources),
    }


def _learn_all(uses: dict[str, Uses], jobs: int | None, description: str) -> dict[str, Learned]:
    return dict(zip(uses, run_parts(_learn, list(uses.values()), jobs, description), strict=True))


def _learn(uses: Uses) -> Learned:
    """The table of these uses with its attention, and what else retrieval from it needs."""
    table = make_table(
        *(uses.cues, uses.values, uses.outcomes, uses.outcome_names),
        words=max(len(uses.values), 1),
        sources=uses.sources,
    )
    if not len(table):
        return replace(table, weights=table.weights * 0), {
            "focus": uses.focus,
            "max_strength": 1,
            "special": [],
        }
    priors = np.zeros(len(uses.values)) if uses.priors is None else uses.priors
    chosen = slice(None) if uses.chosen is None else uses.chosen
    size = 0.0 if uses.priors is None else LEXICON_SIZE
    examples = Examples(
        uses.values[chosen], uses.outcomes[chosen], uses.sources[chosen], priors[chosen], size
    )
    attention, special = learn_focused(table, uses.focus, examples)
    about = {
        "focus": uses.focus,
        "max_strength": attention.max_strength,
        "special": [[value, weights.tolist()] for value, weights in special.items()],
        "loss": attention.loss,
    }
    return replace(table, weights=attention.weights, noise=attention.noise), about


def _word_priors(
    table: ChunkTable, about: dict[str, Any], uses: dict[str, Uses], symbols: Symbols
) -> tuple[Floats, Floats]:
    """Each tag's share of running English, and P(word | tag) at each use in the treebank."""
    own = uses["word"].outcome_names
    counts = np.bincount(uses["word"].outcomes)
    used = dict(zip(own, counts.tolist(), strict=True))
    treebank = dict(zip(own, (counts / counts.sum()).tolist(), strict=True))
    common = (word for word in lexicon.english() if word.isalpha() and word not in treebank)
    words = [*own, *islice(common, min(_COMMON_WORDS, 4 * len(own)))]
    view = focused(table, about, len(symbols))

    recalled = shares_of(view, table, symbols, map(lexicon.lexical_cues, words))
    joint = np.array(
        [
            lexicon.frequency(word, treebank)
            * lexicon.with_dictionary(word, used.get(word, 0), shares, table.outcome_names)
            for word, shares in zip(words, recalled, strict=True)
        ]
    )
    masses = joint.sum(axis=0)
    tags = uses["tag"].outcomes
    return masses, joint[uses["word"].outcomes, tags] / masses[tags]
