"""Cells in reading order, or trees, as displayed words, tokens and sentences."""

from collections.abc import Iterable
from itertools import chain, groupby, pairwise, zip_longest

import numpy as np
import pandas as pd

from actr_parse.data.tables.cells import (
    check_surprisal,
    identifiers,
    refuse_row,
    refuse_rows,
    typed,
)
from actr_parse.data.tables.groups import Rows, codes, counted, firsts
from actr_parse.data.text import KEYS, Sentence, Text
from actr_parse.errors import InputError
from actr_parse.language.case import ordinary_case
from actr_parse.language.identify import first_foreign
from actr_parse.language.penn.normalise import normalise
from actr_parse.language.penn.tagset import foreign_tag
from actr_parse.language.tokens import detokenise, has_letters, sentence_ends, tokenise
from actr_parse.trees.node import Node, tagged_words
from actr_parse.trees.read import parse_trees

MAX_WORDS = 5_000_000
MAX_SENTENCE_WORDS = 1_000
MAX_SENTENCE_TOKENS = 3_000  # punctuation can make hundreds of tokens of one word
MAX_WORD_CHARACTERS = 500


def build_text(cells: pd.DataFrame, source: str, regions: bool = False) -> tuple[Text, Rows]:
    """Split the `word` of each row, which are in reading order. Also gives each row's size."""
    split = [cell.split() for cell in cells["word"].tolist()]
    sizes = np.fromiter(map(len, split), np.int64, len(split))
    if not regions:
        refuse_rows(sizes == 0, cells["word"], source, "there is no word here.")
    if sizes.sum() > MAX_WORDS:
        raise InputError(f"{source}: more than {MAX_WORDS:,} words. Split it into several texts.")
    shown = list(chain.from_iterable(split))
    cell = np.repeat(np.arange(len(cells)), sizes)
    spelt = pd.Series(shown, index=cells.index[cell], dtype=str)
    cause = f"the word that starts {{}} has more than {MAX_WORD_CHARACTERS} characters."
    refuse_rows(spelt.str.len() > MAX_WORD_CHARACTERS, spelt, source, cause)

    items = codes(cells, ["item"])[cell]
    spans = list(pairwise([*firsts(items).tolist(), len(shown)]))
    passages = [shown[first:stop] for first, stop in spans]
    if foreign := first_foreign(passages):
        refuse_row(spelt, spans[foreign.place][0], source, foreign.cause)
    # Parsers get ordinary case; the `word` column keeps the user's spelling.
    shown = [word for passage in passages for word in ordinary_case(passage)]
    columns = {"item": identifiers(cells["item"]).array[cell], "zone": counted(items)}
    columns["word"] = spelt.array
    if regions and (sizes != 1).any():
        columns["region"] = cells["zone"].to_numpy()[cell]
    has_trees = not regions and "tree" in cells and cells["tree"].str.startswith("(").any()
    for name in cells.columns.drop(KEYS + ["tree"] * bool(has_trees), errors="ignore"):
        convert = identifiers if name in ("item_id", "condition", "experiment") else typed
        values = convert(cells[name])
        check_surprisal(values.rename(name), source)
        columns[name] = values.array[cell]
    tags = None
    if "tag" in cells:
        if foreign := foreign_tag(cells["tag"].tolist()):
            refuse_row(cells["tag"], foreign.place, source, foreign.cause)
        split = [shown[first:stop] for first, stop in pairwise([0, *np.cumsum(sizes)])]
        columns["tag"] = _word_tags(cells, split, source)
        tags = [_token_tags(word, tag) for word, tag in zip(shown, columns["tag"], strict=True)]
        cause = "the word {} has several tags, but not one for each of its tokens."
        misfit = [len(own) != len(tokenise(word)) for word, own in zip(shown, tags, strict=True)]
        refuse_rows(np.array(misfit), spelt, source, cause)

    sentences = []
    for first, stop in spans:
        for start, end in pairwise([0, *sentence_ends(shown[first:stop])]):
            if end - start > MAX_SENTENCE_WORDS:
                cause = f"the sentence that starts {{}} has more than {MAX_SENTENCE_WORDS:,} words."
                refuse_row(spelt, first + start, source, cause)
            sentences.append(_sentence(shown, tags, range(first + start, first + end)))
            if len(sentences[-1].tokens) > MAX_SENTENCE_TOKENS:
                cause = f"the sentence that starts {{}} has over {MAX_SENTENCE_TOKENS:,} tokens."
                refuse_row(spelt, first + start, source, cause)
    if has_trees:
        sentences = _with_trees(sentences, cell, cells["tree"], source)
    return Text(pd.DataFrame(columns), tuple(sentences)), sizes


def _with_trees(
    sentences: list[Sentence], cell: Rows, trees: pd.Series, source: str
) -> list[Sentence]:
    """Each cell of `trees` is empty, or has a tree for each of its item's sentences."""
    found: list[Sentence] = []
    for row, group in groupby(sentences, lambda sentence: int(cell[sentence.rows[0]])):
        own = list(group)
        if not trees.iloc[row]:
            found += own
            continue
        given = parse_trees(trees.iloc[row], f"{source}, the tree in row {trees.index[row]}")
        given = list(filter(None, map(normalise, given)))
        if len(given) != len(own):
            cause = f"there are {len(given)} tree(s) for {len(own)} sentence(s)."
            refuse_row(trees, row, source, cause)
        for sentence, tree in zip(own, given, strict=True):
            tokens, tags = zip(*tagged_words(tree), strict=True)
            for leaf, token in zip_longest(tokens, sentence.tokens, fillvalue=""):
                if leaf.lower() != token.lower():
                    has = [repr(word) if word else "no more words" for word in (leaf, token)]
                    cause = f"the tree has {has[0]} where the sentence has {has[1]}."
                    refuse_row(trees, row, source, cause)
            if foreign := foreign_tag(list(tags)):
                refuse_row(trees, row, source, foreign.cause)
            found.append(Sentence(sentence.tokens, sentence.rows, tags, tree, binding=True))
    return found


def _word_tags(cells: pd.DataFrame, split: list[list[str]], source: str) -> list[str]:
    """A cell's tags, given one for each word or one for each token, as a string per word."""
    found: list[str] = []
    for row, (words, cell) in enumerate(zip(split, cells["tag"].tolist(), strict=True)):
        tags = cell.upper().split() or [""] * len(words)
        if len(tags) != len(words):
            bounds = np.cumsum([0, *(len(tokenise(word)) for word in words)])
            if len(tags) != bounds[-1]:
                cause = f"the tags {{}} fit neither the {len(words)} word(s) nor their tokens."
                refuse_row(cells["tag"], row, source, cause)
            tags = ["+".join(tags[start:end]) for start, end in pairwise(bounds)]
        found += tags
    return found


def _token_tags(word: str, given: str) -> list[str | None]:
    """Tags joined by + go to the word's tokens; those of its punctuation may be left out."""
    tags: list[str | None] = [tag or None for tag in given.split("+")]
    tokens = tokenise(word)
    lettered = [place for place, token in enumerate(tokens) if has_letters(token)] or [0]
    if len(tags) == len(tokens) or len(tags) not in (1, len(lettered)):
        return tags
    by_place = dict(zip(lettered, tags, strict=False))
    return [by_place.get(place) for place in range(len(tokens))]


def _sentence(shown: list[str], tags: list[list[str | None]] | None, rows: range) -> Sentence:
    split = [tokenise(shown[row]) for row in rows]
    given = tuple(tag for row in rows for tag in tags[row]) if tags else ()
    return Sentence(
        tokens=tuple(chain.from_iterable(split)),
        rows=tuple([row for row, tokens in zip(rows, split, strict=True) for _ in tokens]),
        tags=given if any(given) else None,
    )


def from_trees(trees: Iterable[Node], binding: bool = True) -> Text:
    """Each normalised tree is an item, displayed with its punctuation and clitics attached."""
    rows: list[tuple[int, int, str]] = []
    sentences = []
    for item, tree in enumerate(trees, 1):
        tokens, tags = zip(*tagged_words(tree), strict=True)
        words, places = detokenise(tokens)
        own = tuple(len(rows) + at for at in places)
        sentences.append(Sentence(tokens, own, tags, tree, binding))
        rows += [(item, zone, word) for zone, word in enumerate(words, 1)]
    return Text(pd.DataFrame(rows, columns=KEYS), tuple(sentences))
