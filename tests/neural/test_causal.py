import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

from actr_parse.analysis.rivals import rival_table  # noqa: E402
from actr_parse.data.stimuli import load_text  # noqa: E402
from actr_parse.errors import InputError  # noqa: E402
from actr_parse.neural.causal import load_causal_model, windows, word_surprisals  # noqa: E402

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
    ids, bits = [tokeniser.bos_token_id], []
    for n, word in enumerate(words):
        bits.append(0.0)
        for subword in tokeniser.encode(" " * (n > 0) + word, split_special_tokens=True):
            start = 0
            while len(ids) - start >= WINDOW:
                start += WINDOW // 2
            with torch.inference_mode():
                scores = model(torch.tensor([ids[start:]])).logits[0, -1].log_softmax(0)
            bits[-1] -= scores[subword].item() / np.log(2)
            ids.append(subword)
    return bits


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
    table = rival_table(f"hf:{folder}", load_text(["the dog saw", "the cat", "the dog"]))
    bits = table["surprisal"].to_numpy()
    assert bits[5:] == pytest.approx(bits[:2], abs=1e-4)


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
