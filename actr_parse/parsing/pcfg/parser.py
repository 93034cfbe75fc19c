"""A statistical, depth-bounded left-corner parser, after van Schijndel et al. (2013)."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from actr_parse import __version__
from actr_parse.data.text import Sentence
from actr_parse.errors import InputError
from actr_parse.files import cache_dir, sha256
from actr_parse.jobs import PortableFile, run_parts
from actr_parse.memory.provenance import Provenance
from actr_parse.parsing.pcfg.grammar import Pcfg, load_grammar, save_grammar, training_hashes
from actr_parse.parsing.pcfg.search import JOIN, Tables, make_tables, search
from actr_parse.parsing.protocol import Analysis, StatisticalParser
from actr_parse.parsing.settings import ParserSettings
from actr_parse.progress import say
from actr_parse.transitions.left_corner.decisions import END, MAX_DEPTH, NULL, Decision, build_tree
from actr_parse.trees.node import ROOT, Node, to_text

SHIPPED = Path(__file__).with_name("pcfg.safetensors")
BEAM = 200
MAX_HYPOTHESES = 1_000_000  # tokens of a sentence × beam width; each takes up to 0.7 kB
PART_SENTENCES = 100


def analyse(
    grammar: Pcfg,
    tables: Tables,
    tokens: Sequence[str],
    beam: int = BEAM,
    max_depth: int = MAX_DEPTH,
    to_the_end: bool = False,
) -> Analysis:
    """If no hypothesis survives a token, a new sentence starts there."""
    rows = np.array([grammar.lexicon.row(token, n == 0) for n, token in enumerate(tokens)])
    emissions = grammar.lexicon.emissions(rows)
    measures, start = np.zeros((len(tokens), 4)), 0
    phrases: list[Node] = []
    while start < len(tokens):
        found = search(tables, emissions[start:], beam, max_depth, to_the_end)
        end = start + len(found.decisions)
        measures[start:end, :3] = np.c_[-np.log2(found.probability), found.depth, found.entropy]
        measures[start, 3] = start > 0
        phrases += build_tree(_decisions(grammar, tokens[start:end], found.decisions)).children
        start = end
    return Analysis(Node(ROOT, tuple(phrases)), measures)


def _decisions(grammar: Pcfg, tokens: Sequence[str], symbols: np.ndarray) -> list[Decision]:
    labels = grammar.labels
    return [
        Decision(
            token,
            labels[tag],
            NULL if top == JOIN else labels[top],
            END if bottom == JOIN else NULL if bottom >= len(grammar.phrases) else labels[bottom],
        )
        for token, (tag, top, bottom) in zip(tokens, symbols, strict=True)
    ]


@lru_cache(maxsize=2)
def _load(path: Path, modified_ns: int) -> tuple[Pcfg, Tables]:
    grammar = load_grammar(path)
    return grammar, make_tables(grammar)


def _analyse_part(
    sentences: Sequence[Sequence[str]], file: PortableFile, beam: int, to_the_end: bool
) -> list[Analysis]:
    grammar, tables = _load(file.path, file.path.stat().st_mtime_ns)
    return [analyse(grammar, tables, s, beam, to_the_end=to_the_end) for s in sentences]


class PcfgParser(StatisticalParser):
    takes = ("beam", "gold_trees", "lookahead")
    widest_beam = 5000
    measures = ("surprisal", "depth", "entropy", "recovered")

    def __init__(self, name: str, source: str, path: Path) -> None:
        self.name, self.source, self.path = name, source, path
        self.provenance = Provenance(hashes={digest: digest for digest in training_hashes(path)})
        self.sha256 = sha256(path)

    def analyse(
        self, sentences: Sequence[Sentence], settings: ParserSettings, jobs: int | None, whole: bool
    ) -> list[Analysis]:
        beam, tokens = settings.beam or BEAM, [sentence.tokens for sentence in sentences]
        longest = max(tokens, key=len)
        if len(longest) * beam > MAX_HYPOTHESES:
            raise InputError(
                f"The sentence that starts '{' '.join(longest[:6])}' has {len(longest):,} tokens. "
                f"At --beam {beam} the limit is {MAX_HYPOTHESES // beam:,}."
            )
        parts = [tokens[n : n + PART_SENTENCES] for n in range(0, len(tokens), PART_SENTENCES)]
        work = partial(_analyse_part, file=PortableFile(self.path), beam=beam, to_the_end=whole)
        return [analysis for part in run_parts(work, parts, jobs, "Parsing") for analysis in part]


def trained_grammar(treebank: str) -> Path:
    """The file of the grammar that these trees give. It is kept in the cache folder."""
    from actr_parse.data.corpora.treebanks import load_treebank
    from actr_parse.parsing.pcfg.training import train_grammar

    loaded = load_treebank(treebank)
    digest = hashlib.sha256("".join(map(to_text, loaded.trees)).encode()).hexdigest()
    path = cache_dir() / "rivals" / f"{digest[:24]}-{__version__}.safetensors"
    if not path.is_file():
        say(f"Training a grammar on the {len(loaded.trees):,} trees of {treebank}, once.")
        save_grammar(train_grammar(loaded.trees), path, loaded.hashes.values())
    return path
