"""Pretrained word vectors: GPT-2's input embeddings, or a user's vector file."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.parsing.neural import GPT2
from actr_parse.parsing.neural.spelling import form

COMMON_WORDS = 20_000  # the principal axes are those of the words that matter most
STEPS_PER_SD = 24  # vectors are stored as bytes

_NUMBER = re.compile(r"-?\d[\d.eE+-]*")


def pretrained_vectors(source: StrPath, words: Sequence[str], size: int) -> np.ndarray:
    """A row of `size` bytes for each word, commonest first; zeros where the source has none."""
    if source == "none":
        return np.zeros((len(words), size), np.int8)
    vectors = _gpt2_vectors(words) if source == "gpt2" else _file_vectors(Path(source), words)
    return _reduce(vectors, size)


def _gpt2_vectors(words: Sequence[str]) -> np.ndarray:
    """The mean over a word's subwords, in the letter case that needs the fewest."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(hf_hub_download(GPT2, "tokenizer.json"))
        weights = hf_hub_download(GPT2, "model.safetensors")
    except OSError as error:
        raise InputError(
            f"Cannot download {GPT2} from Hugging Face ({error}). "
            "Give --vectors a vector file, or 'none'."
        ) from error
    with safe_open(weights, "numpy") as stored:
        table = stored.get_tensor("wte.weight")

    def subwords(word: str) -> list[int]:
        spellings = (word, word.capitalize(), word.upper())
        return min((tokenizer.encode(f" {spelling}").ids for spelling in spellings), key=len)

    return np.stack([table[subwords(word)].mean(axis=0) for word in words])


def _file_vectors(path: Path, words: Sequence[str]) -> np.ndarray:
    """The text format of GloVe, word2vec and fastText. A word's first spelling counts."""
    rows = {word: row for row, word in enumerate(words)}
    found: dict[int, np.ndarray] = {}
    width = number = 0
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):  # noqa: B007  (the messages name the line)
                cells = line.replace("\t", " ").rstrip().split(" ")
                if len(cells) <= 2 and not width:  # an empty line, or the header of counts
                    continue
                width = width or len(cells) - 1
                if len(cells) > width + 1 and not _NUMBER.fullmatch(cells[1]):
                    continue  # some of GloVe's entries hold spaces, which no token does
                row = rows.get(form(cells[0]))
                if row is not None and row not in found:
                    found[row] = np.array(cells[1:], np.float32)
                    if len(found[row]) != width or not np.isfinite(found[row]).all():
                        raise ValueError
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Vectors must be in text format.") from None
    except ValueError:
        raise InputError(f"{path}, line {number}: expected a word and {width} numbers.") from None
    if not found:
        raise InputError(f"{path}: no line holds a known word and its numbers, split by spaces.")
    vectors = np.zeros((len(words), width), np.float32)
    vectors[list(found)] = list(found.values())
    return vectors


def _reduce(vectors: np.ndarray, size: int) -> np.ndarray:
    """Whitened principal components of the vectors' directions."""
    lengths = np.linalg.norm(vectors, axis=1)
    known = lengths > 0
    reduced = np.zeros((len(vectors), size))
    if known.any():
        directions = vectors[known] / lengths[known, None]
        directions -= directions[:COMMON_WORDS].mean(axis=0)
        common = directions[:COMMON_WORDS]
        variances, axes = np.linalg.eigh(common.T @ common / len(common))
        kept = np.flatnonzero(variances > 1e-6)[::-1][:size]
        reduced[known, : len(kept)] = directions @ (axes[:, kept] / np.sqrt(variances[kept]))
    return np.clip(np.round(reduced * STEPS_PER_SD), -127, 127).astype(np.int8)
