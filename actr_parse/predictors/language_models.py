"""Surprisal from a causal Hugging Face model, such as GPT-2."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.progress import track

MAX_WINDOW = 2048  # subwords; a longer context costs much and changes little
BATCH_CELLS = 2**25  # logits computed at once, unless one window alone has more


def load_causal_model(name: str) -> tuple[Any, Any]:
    """The model and its tokeniser, by hub name or folder. No pickle or remote code is run."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = transformers.AutoModelForCausalLM.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{name}: cannot load a causal language model: {cause}") from None
    if not tokeniser.is_fast:
        raise InputError(f"{name}: its tokeniser does not say which characters a subword covers.")
    model = model.float().eval()
    if _looks_ahead(model):
        raise InputError(f"{name}: not a causal model; its predictions depend on later words.")
    return model.to("cuda" if torch.cuda.is_available() else "cpu"), tokeniser


def _looks_ahead(model: Any) -> bool:
    """Masked models such as BERT load as causal ones without complaint."""
    with torch.inference_mode():
        logits = model(input_ids=torch.tensor([[1, 2, 3], [1, 2, 4]])).logits[:, :2]
    return not torch.allclose(logits[0], logits[1], rtol=1e-4, atol=1e-3)


def windows(length: int, window: int) -> Iterator[tuple[int, int, int]]:
    """(start, first scored, end): every subword but the first is scored once, and past the first
    window each has at least half a window before it."""
    start, scored = 0, 1
    while scored < length:
        end = min(start + window, length)
        yield start, scored, end
        start, scored = start + window // 2, end


def word_surprisals(
    model: Any, tokeniser: Any, passages: Sequence[Sequence[str]], window: int | None = None
) -> list[Floats]:
    """Bits for each word, given the words before it in its passage.

    A word is known to be over only when a space or the end of the text follows, and tokenisers
    put that space in the next word. So its probability is moved back to the word that it ends
    (Pimentel & Meister 2024; Oh & Schuler 2024):

        P(word) = P(its subwords) · P(a boundary after it) / P(a word starts as it does)
    """
    window = window or min(getattr(model.config, "max_position_embeddings", MAX_WINDOW), MAX_WINDOW)
    edges = [id_ for id_ in (tokeniser.bos_token_id, tokeniser.eos_token_id) if id_ is not None]
    if not edges:
        raise InputError(f"{model.name_or_path}: the model has no token to start a text with.")
    encoded = tokeniser(
        [" ".join(words) for words in passages],
        add_special_tokens=False,
        return_offsets_mapping=True,
        split_special_tokens=True,
    )
    sequences = [[edges[0], *ids, edges[-1]] for ids in encoded["input_ids"]]
    spaced = _spaced_subwords(tokeniser)
    if not spaced:
        raise InputError(f"{model.name_or_path}: its tokeniser does not show where words end.")
    bits = _subword_surprisals(model, sequences, window, spaced)
    results = []
    for words, offsets, values in zip(passages, encoded["offset_mapping"], bits, strict=True):
        word_ends = np.cumsum([len(word) + 1 for word in words]) - 1
        owners = np.searchsorted(word_ends, [end for _, end in offsets])
        if len(lost := np.setdiff1d(np.arange(len(words)), owners)):
            raise InputError(f"{model.name_or_path}: no subword ends in '{words[lost[0]]}'.")
        subword, start, boundary = values[1:].T
        firsts = np.searchsorted(owners, np.arange(len(words) + 1))
        totals = np.bincount(owners, subword[:-1]) - start[firsts[:-1]] + boundary[firsts[1:]]
        results.append(totals.clip(min=0))  # rounding can leave a certain word just below 0
    return results


def _spaced_subwords(tokeniser: Any) -> list[int]:
    """The subwords that are written with a space before them when they follow a word.

    Asking the decoder covers every way of marking this: `Ġ`, `▁`, and the lack of `##`. Where
    words' ends are marked instead, every subword qualifies, and no correction is made or needed.
    """
    word = tokeniser.encode("a", add_special_tokens=False)
    ids = list(tokeniser.get_vocab().values())
    decode = tokeniser.backend_tokenizer.decode_batch
    spelt, *followed = decode([word, *([*word, id_] for id_ in ids)], skip_special_tokens=True)
    return [id_ for id_, text in zip(ids, followed, strict=True) if text.startswith(spelt + " ")]


def _subword_surprisals(
    model: Any, sequences: list[list[int]], window: int, spaced: list[int]
) -> list[Floats]:
    """For each subword of texts that close with an end token, the bits of `_surprisals`."""
    pieces = [(n, *span) for n, ids in enumerate(sequences) for span in windows(len(ids), window)]
    pieces.sort(key=lambda piece: piece[1] - piece[3])  # longest first, so little is padding
    vocabulary = model.get_input_embeddings().num_embeddings
    batches = []
    while pieces:
        size = max(1, BATCH_CELLS // (vocabulary * (pieces[0][3] - pieces[0][1])))
        batches.append(pieces[:size])
        del pieces[:size]
    bits = [np.zeros((len(ids), 3)) for ids in sequences]
    for batch in track(batches, "Running the language model"):
        rows = [torch.tensor(sequences[n][start:end]) for n, start, _, end in batch]
        # Padding comes last, where a causal model's earlier predictions cannot see it.
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(model.device)
        with torch.inference_mode():
            logits = model(input_ids=ids, use_cache=False).logits
            for row, (n, start, scored, end) in enumerate(batch):
                logs = logits[row, scored - start - 1 : end - start - 1].log_softmax(1)
                found = ids[row, scored - start : end - start]
                bits[n][scored:end] = _surprisals(logs, found, spaced, sequences[n][-1])
    return bits


def _surprisals(logs: torch.Tensor, found: torch.Tensor, spaced: list[int], end: int) -> Floats:
    """Columns: the subword found; one that starts as it does, with or without a space; a boundary.

    A text may end wherever a word may start, so the end counts in both of the last two.
    """
    ids = torch.arange(logs.shape[1], device=logs.device)
    has_space = torch.isin(ids, ids.new_tensor(spaced))
    boundary, bare = (logs[:, kind | (ids == end)].logsumexp(1) for kind in (has_space, ~has_space))
    start = torch.where(has_space[found], boundary, bare)
    nats = -torch.stack([logs.gather(1, found[:, None])[:, 0], start, boundary], 1)
    return nats.cpu().numpy() / np.log(2)
