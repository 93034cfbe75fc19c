"""What n-gram models learn from. Slow results are kept in the cache folder."""

from pathlib import Path

from actr_parse import __version__
from actr_parse.data.corpora.treebanks import NAMES, load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError
from actr_parse.files import atomic_file, cache_dir, read_text
from actr_parse.progress import say
from actr_parse.trees.node import tagged_words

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
