"""What the rivals learn from. Slow results are kept in the cache folder."""

import hashlib
from pathlib import Path

from actr_parse import __version__
from actr_parse.data.corpora.treebanks import NAMES, load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError
from actr_parse.files import atomic_file, cache_dir, read_text
from actr_parse.progress import say
from actr_parse.trees.node import tagged_words, to_text

DEFAULT_TEXT = "open"


def training_sentences(source: str) -> list[list[str]]:
    """The tokens of a text file or a named treebank; without a source, of the open treebanks."""
    source = source or DEFAULT_TEXT
    if source not in NAMES:
        if not Path(source).exists():
            raise InputError(f"{source}: no such file or treebank to train the n-gram model on.")
        return [list(sentence.tokens) for sentence in load_text(Path(source)).sentences]
    path = cache_dir() / "rivals" / f"{source.replace(':', '-')}-{__version__}.txt"
    if not path.is_file():
        say(f"Reading the words of '{source}', once.")
        trees = load_treebank(source).trees
        lines = (" ".join(word for word, _ in tagged_words(tree)) for tree in trees)
        with atomic_file(path) as scratch:
            scratch.write_text("\n".join(lines), encoding="utf-8")
    return [line.split() for line in read_text(path).splitlines()]


def trained_grammar(treebank: str) -> Path:
    """The file of the grammar that these trees give."""
    from actr_parse.parsing.pcfg.grammar import save_grammar
    from actr_parse.parsing.pcfg.training import train_grammar

    loaded = load_treebank(treebank)
    trees = loaded.trees
    digest = hashlib.sha256("".join(map(to_text, trees)).encode()).hexdigest()
    path = cache_dir() / "rivals" / f"{digest[:24]}-{__version__}.safetensors"
    if not path.is_file():
        say(f"Training a grammar on the {len(trees):,} trees of {treebank}, once.")
        save_grammar(train_grammar(trees), path, loaded.hashes.values())
    return path
