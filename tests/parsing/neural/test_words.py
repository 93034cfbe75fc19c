import itertools
import math
import string

import numpy as np
import pytest

from actr_parse.errors import InputError
from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.spelling import SPELLING_CLASSES
from actr_parse.parsing.neural.vectors import pretrained_vectors
from actr_parse.parsing.neural.vocabulary import GROUP_SIZE, UNKNOWN, build_vocabulary

WORDS = ["cat", "dog", "the", "absent"]
GLOVE = "cat 1 0.1 0\ndog 1 0.2 0\n. . . 3 2 1\nthe 0 0 1\n"


@pytest.fixture(scope="module")
def vocabulary():
    settings = Settings(vocabulary=1500, frequent_words=20, pretrained_size=4)
    return build_vocabulary(["blick", "Blick", "wug", "12", "34"], "none", settings)


def test_unknown_words_are_known_by_their_spelling(vocabulary):
    assert vocabulary.encode("BLICK").entry == vocabulary.encode("blick").entry >= UNKNOWN
    assert vocabulary.encode("99").entry == vocabulary.entries["00"]
    classes = [vocabulary.encode(word).entry for word in ("wug", "Wugging", "1,234", "wug-house")]
    assert [SPELLING_CLASSES[c] for c in classes] == ["other", "ing", "number", "hyphenated"]
    assert vocabulary.encode("wug-house").vector == vocabulary.entries["house"]


def test_groups_fit_and_frequent_words_stand_alone(vocabulary):
    sizes = np.bincount(vocabulary.groups)
    assert 1 < sizes.max() <= GROUP_SIZE
    assert (sizes[: UNKNOWN + 20] == 1).all()


def test_words_that_share_an_entry_share_at_most_its_probability(vocabulary):
    from wordfreq import top_n_list

    made_up = ("".join(p) + "ing" for p in itertools.product(string.ascii_lowercase, repeat=2))
    words = {*made_up, *(word for word in top_n_list("en", 60_000) if word.endswith("ing"))}
    entry = SPELLING_CLASSES.index("ing")
    unknown = [word for word in words if vocabulary.encode(word).entry == entry]
    assert 0.4 < sum(math.exp(vocabulary.log_share(word)) for word in unknown) <= 1
    assert sum(math.exp(vocabulary.log_share(str(n))) for n in range(10, 100)) == pytest.approx(0.9)
    assert vocabulary.log_share("galloping") > vocabulary.log_share("gallxping") > -math.inf


def test_an_unknown_compound_costs_about_as_much_as_its_parts(vocabulary):
    from wordfreq import word_frequency

    parts = sum(math.log(word_frequency(part, "en") / 4) for part in ("internally", "consistent"))
    assert vocabulary.log_share("internally-consistent") == pytest.approx(parts, abs=0.02)


@pytest.mark.parametrize(
    "text",
    [
        "4 3\n" + GLOVE,
        "\ufeff" + GLOVE.replace("\n", " \r\n"),
        "\n" + GLOVE.replace(" ", "\t").upper() + "\n",
        GLOVE + "Cat 5 5 5\n",
    ],
)
def test_vector_files_as_they_are_saved(tmp_path, text):
    (tmp_path / "clean").write_text(GLOVE)
    (tmp_path / "other").write_bytes(text.encode())
    clean = pretrained_vectors(tmp_path / "clean", WORDS, 1)
    cat, dog, the, absent = clean[:, 0].astype(int)
    assert abs(cat - dog) < abs(cat - the) / 10
    assert absent == 0
    assert (pretrained_vectors(tmp_path / "other", WORDS, 1) == clean).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"cat 1 2 3\ndog 1 2\n", "line 2: expected a word and 3 numbers"),
        (b"cat 1 2 3\ndog 1 2 3 4\n", "line 2"),
        (b"cat 1 2 3\ndog 1 nan 2\n", "line 2"),
        (b"cat,1,2,3\n", "split by spaces"),
        (b"2 3\ncat \xff\xfe\x80", "text format"),
    ],
)
def test_bad_vector_files(tmp_path, content, cause):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        pretrained_vectors(tmp_path / "vectors", WORDS, 2)


def test_gpt2_vectors_put_like_words_together():
    words = ["monday", "tuesday", "walked", "jumped", "of", "in", "red", "blue"]
    vectors = pretrained_vectors("gpt2", words, 3).astype(float)
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + 1e9 * np.eye(len(words))
    assert distances.argmin(1).tolist() == [1, 0, 3, 2, 5, 4, 7, 6]
