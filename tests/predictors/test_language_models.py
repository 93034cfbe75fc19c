from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

from actr_parse.data.stimuli import load_text  # noqa: E402
from actr_parse.errors import InputError  # noqa: E402
from actr_parse.predictors import predictor_table  # noqa: E402
from actr_parse.predictors.language_models import load_causal_model, windows, word_surprisals  # noqa: E402

WINDOW = 32


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tiny GPT-2 of random weights, with a byte-level tokeniser like the real one's."""
    folder = tmp_path_factory.mktemp("model")
    bpe = tokenizers.ByteLevelBPETokenizer()
    bpe.train_from_iterator(
        ["the dog saw the cat"] * 3, special_tokens=["<s>"], show_progress=False
    )
    bpe.save(str(folder / "tokenizer.json"))
    tokeniser = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), bos_token="<s>"
    )
    tokeniser.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=len(tokeniser), n_positions=WINDOW, n_embd=16, n_layer=1, n_head=2,
        initializer_range=0.5, bos_token_id=0, eos_token_id=0,
    )  # fmt: skip
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


def one_subword_at_a_time(model, tokeniser, words):
    """Pimentel & Meister's equations for a tokeniser that marks spaces with Ġ."""
    ids, bits = [tokeniser.bos_token_id], []
    spaced = np.array([t[0] == "Ġ" for t in tokeniser.convert_ids_to_tokens(range(len(tokeniser)))])
    end = np.arange(len(spaced)) == ids[0]

    def coming():
        start = 0
        while len(ids) - start >= WINDOW:
            start += WINDOW // 2
        with torch.inference_mode():
            return model(torch.tensor([ids[start:]])).logits[0, -1].double().softmax(0).numpy()

    for n, word in enumerate(words):
        probability = 1 / coming()[(spaced if n else ~spaced) | end].sum()
        for subword in tokeniser.encode(" " * (n > 0) + word, split_special_tokens=True):
            probability *= coming()[subword]
            ids.append(subword)
        bits.append(-np.log2(probability * coming()[spaced | end].sum()))
    return bits


def two_letter_tokeniser(kind):
    """Each word of a's and b's has one spelling in subwords, marked in the way of this kind."""
    models, before, decoders = tokenizers.models, tokenizers.pre_tokenizers, tokenizers.decoders
    marked = {"byte-level": "Ġ{}", "sentencepiece": "▁{}", "wordpiece": "##{}", "ends": "{}</w>"}[
        kind
    ]
    names = ["<s>", "a", "b", *map(marked.format, "ab")]
    numbers = {name: number for number, name in enumerate(names)}
    unigram = models.Unigram([(name, -1.0) for name in names], unk_id=0)
    if kind == "ends":
        model = models.BPE(numbers, [], end_of_word_suffix="</w>")
        parts = model, before.WhitespaceSplit(), decoders.BPEDecoder()
    elif kind == "wordpiece":
        parts = (
            models.WordPiece(numbers, unk_token="<s>"),
            before.Whitespace(),
            decoders.WordPiece(),
        )
    elif kind == "sentencepiece":
        parts = unigram, before.Metaspace(), decoders.Metaspace()
    else:
        parts = unigram, before.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    backend = tokenizers.Tokenizer(parts[0])
    backend.pre_tokenizer, backend.decoder = parts[1:]
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<s>")


@pytest.mark.parametrize("context", [[], ["ab", "b"]])
@pytest.mark.parametrize("kind", ["byte-level", "sentencepiece", "wordpiece", "ends"])
def test_the_probabilities_of_all_words_add_up_to_one(kind, context):
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=5, n_positions=WINDOW, n_embd=8, n_layer=1, n_head=1, initializer_range=0.1,
        bos_token_id=0, eos_token_id=0,
    )  # fmt: skip
    model = transformers.GPT2LMHeadModel(config).eval()
    # The text all but never ends, so the words are all that can come.
    never_ends = torch.tensor([-30.0, 0, 0, 0, 0])
    model.lm_head.register_forward_hook(lambda _, __, logits: logits + never_ends)
    words = ["".join(letters) for n in range(1, 10) for letters in product("ab", repeat=n)]
    bits = word_surprisals(model, two_letter_tokeniser(kind), [[*context, w] for w in words])
    assert 0.98 < sum(2 ** -passage[-1] for passage in bits) <= 1 + 1e-5


def test_subwords_are_summed_to_words_in_short_and_windowed_passages(folder):
    model, tokeniser = load_causal_model(str(folder))
    passages = [
        ["the", "dog"],
        ["“Café,”", "—", "don't", "<s>", "🐕", "the", "cat."] * 2,
        ["saw"],
    ]
    found = word_surprisals(model, tokeniser, passages)
    for words, bits in zip(passages, found, strict=True):
        assert bits == pytest.approx(one_subword_at_a_time(model, tokeniser, words), abs=1e-3)


def test_each_item_is_its_own_context(folder):
    table = predictor_table(f"hf:{folder}", load_text(["the dog saw", "the cat", "the dog"]))
    bits = table["surprisal"].to_numpy()
    assert bits[5:] == pytest.approx(bits[:2], abs=1e-4)


def test_a_sentence_in_capitals_is_read_as_in_ordinary_case(folder):
    text = load_text(["THE DOG SAW THE CAT.", "The dog saw the cat."])
    bits = predictor_table(f"hf:{folder}", text)["surprisal"].to_numpy()
    assert bits[:5] == pytest.approx(bits[5:], abs=1e-4)


@given(st.integers(1, 200), st.integers(2, 40))
def test_windows_score_each_subword_once_with_enough_context(length, window):
    spans = list(windows(length, window))
    assert [n for _, scored, end in spans for n in range(scored, end)] == list(range(1, length))
    assert all(end - start <= window for start, _, end in spans)
    assert all(scored - start >= window // 2 for start, scored, _ in spans[1:])


def test_masked_models_and_empty_folders_are_refused(folder, tmp_path):
    with pytest.raises(InputError, match="cannot load a causal language model"):
        load_causal_model(str(tmp_path))
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path)
    config = transformers.BertConfig(
        vocab_size=300, hidden_size=8, num_hidden_layers=1, num_attention_heads=1,
        intermediate_size=8, initializer_range=0.5,
    )  # fmt: skip
    transformers.BertForMaskedLM(config).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a causal model"):
        load_causal_model(str(tmp_path))
