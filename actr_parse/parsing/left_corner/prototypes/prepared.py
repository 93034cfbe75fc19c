"""A memory of prototypes, made ready to parse with."""

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.language.lemmas import lemma
from actr_parse.memory import matching
from actr_parse.memory.prototypes import Vectors
from actr_parse.memory.store import Memory
from actr_parse.parsing.left_corner import beam, lexicon
from actr_parse.parsing.left_corner.prepared import Competition, PreparedMemory
from actr_parse.parsing.left_corner.prototypes import tags as tagging
from actr_parse.parsing.left_corner.prototypes.vocabulary import Vocabulary, form
from actr_parse.parsing.left_corner.reanalysis import Noticed
from actr_parse.transitions.left_corner import state

LAYOUT = 2  # of the tables and their cues
RIVALS = "rivals"  # the term that all chunks of a block lose: ln Σ exp(A)
_ODD_CAPITALS = 1e-4


class PreparedPrototypes(PreparedMemory):
    width, floor, noticed = 250, 1e-6, Noticed(bits=3.0, belief=0.05, reach=9)
    least_guess = 0.5
    weakest = float(np.log(beam.GUESS))

    def __init__(self, memory: Memory, width: int | None, cue_weights: dict[str, float]) -> None:
        arrays = memory.arrays
        self.vectors = Vectors(
            np.ascontiguousarray(arrays["label_vectors"], np.float32),
            np.ascontiguousarray(
                arrays["word_vectors"] * arrays["word_units"][:, None], np.float32
            ),
        )
        if not all(table.is_consistent(self.vectors) for table in memory.prototypes.values()):
            raise ValueError("the parts of a table do not fit together")
        self.views = {
            name: matching.ready(
                table, self.vectors, np.array([cue_weights.get(cue, 1.0) for cue in table.cues])
            )
            for name, table in memory.prototypes.items()
        }
        super().__init__(memory, self.views, width)
        self.vocabulary = Vocabulary(memory.symbols, arrays["is_word"])
        self.word_tags = tagging.WordTags(*arrays["word_tags"])
        self.classes, self.class_masses = arrays["word_classes"], arrays["class_masses"]
        self.tag_masses, self.tokens = self.class_masses.sum(axis=1), self.word_tags.counts.sum()

    def is_consistent(self) -> bool:
        whole = {"tag": self.tags, "lexicon": self.tags, "capitals": lexicon.CASES}
        return (
            super().is_consistent()
            and all(np.all(np.diff(self.views[n].first_run) == len(o)) for n, o in whole.items())
            and (self.tables["lexicon"].cues, self.tables["capitals"].cues)
            == (tagging.CUES, lexicon.CAPITAL_CUES)
            and self.views["lexicon"].label_cues == len(tagging.CUES) - 1
            and self.views["capitals"].label_cues == len(lexicon.CAPITAL_CUES) - 1
            and all(
                np.isin(decider.slots[: self.views[name].label_cues], state.LABEL_SLOTS).all()
                and np.isin(decider.slots[self.views[name].label_cues :], state.WORD_SLOTS).all()
                for name, decider in zip(state.STEPS, self.deciders, strict=True)
            )
            and max(len(self.labels), *map(self.symbols.find, lexicon.OPENINGS))
            < len(self.vectors.labels)
            and len(self.symbols) + 1 == len(self.vectors.words) == len(self.classes)
        )

    def options(self, name: str) -> Ints:
        return self.views[name].run_outcome

    def word_symbol(self, word: str) -> int:
        return self.vocabulary.symbol(word)

    def _readings(self, token: str, opening: str, given: str | None) -> beam.Readings:
        word = token.lower()
        query = tagging.lexical_query(word, self.vocabulary, len(self.vectors.labels) - 1)
        (recalled,) = tagging.recalled_tags(self.views["lexicon"], [query], len(self.tags))
        symbol = query[-1]
        is_itself = self.symbols.names[symbol] == form(word)  # and not a stand-in for rare words
        uses = self.word_tags.of(symbol, len(self.tags)) * is_itself
        shares = tagging.tag_shares(word, recalled, uses, self.tags)
        tags = self._tags_to_try(shares, given)
        treebank = {word: uses.sum() / self.tokens} if uses.any() else {}
        joint, word_class = lexicon.frequency(word, treebank) * shares[tags], self.classes[symbol]
        found = np.empty(len(tags), beam.READING)
        found["tag"], found["word"], found["outcome"] = tags, symbol, word_class
        found["prior"] = joint / np.maximum(self.tag_masses[tags], joint)
        found["in_class"] = joint / np.maximum(self.class_masses[tags, word_class], joint)
        found["lemma"] = [self.word_symbol(lemma(word, self.plain_tags[tag])) for tag in tags]
        asked, cases = np.empty((len(tags), 3), np.int32), np.empty((len(tags), len(lexicon.CASES)))
        asked[:, 0] = self.deciders[state.TAG_STEP].outcomes[tags]
        asked[:, 1:] = self.symbols.find(opening), symbol
        matching.boltzmann_shares(self.views["capitals"], asked, cases)
        found["spelling"] = cases[:, lexicon.CASES.index(lexicon.capitals(token))] + _ODD_CAPITALS
        return found

    def activations(self, step: int, queries: Ints, taken: Ints) -> tuple[Floats, ...]:
        shares, view = np.empty(len(queries)), self.views[state.STEPS[step]]
        matching.shares_of_each(view, queries, self.outcomes(step, taken), shares)
        return (np.log(shares + beam.GUESS),) * 3

    def outcome_name(self, step: int, taken: str) -> str:
        if step != state.WORD_STEP:
            return taken
        word_class = self.classes[self.word_symbol(taken)]
        return self.tables["word"].outcome_names[word_class] if word_class >= 0 else taken

    def competition(self, step: int, query: Ints) -> Competition:
        table, view = self.memory.prototypes[state.STEPS[step]], self.views[state.STEPS[step]]
        chunks = np.arange(len(table))[table.block(query)]
        terms = table.similarities(self.vectors, query) * view.weights
        terms = np.column_stack([terms, table.penalties(query)])
        rivals = np.full(len(chunks), -np.logaddexp.reduce(table.base[chunks] + terms.sum(axis=1)))
        return Competition(
            chunks, (*table.cues, "unattested", RIVALS), np.column_stack([terms, rivals])
        )
