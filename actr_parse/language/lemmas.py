"""Dictionary forms of words."""

from functools import lru_cache

_INFLECTED = {
    "NNS": "NOUN", "VBD": "VERB", "VBG": "VERB", "VBN": "VERB", "VBP": "VERB", "VBZ": "VERB",
    "JJR": "ADJ", "JJS": "ADJ", "RBR": "ADV", "RBS": "ADV",
}  # fmt: skip
_CLITICS = {
    ("'s", "VBZ"): "be", ("'re", "VBP"): "be", ("'m", "VBP"): "be", ("'ve", "VBP"): "have",
    ("'ve", "VB"): "have", ("'d", "VBD"): "have", ("'d", "MD"): "would", ("'ll", "MD"): "will",
    ("wo", "MD"): "will", ("ca", "MD"): "can", ("n't", "RB"): "not",
}  # fmt: skip


@lru_cache(maxsize=2**17)
def lemma(word: str, tag: str) -> str:
    """The lower-case lemma: "saw" gives "see" as a VBD, and stays as an NN.

    A word that the dictionary lacks is its own lemma.
    """
    word = word.lower()
    if (word, tag) in _CLITICS:
        return _CLITICS[word, tag]
    if tag not in _INFLECTED:
        return word
    from lemminflect import getLemma

    found = getLemma(word, _INFLECTED[tag], lemmatize_oov=False)
    return str(found[0]) if found else word
