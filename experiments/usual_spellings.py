"""Count which words take capitals in the open treebanks, and rewrite the bundled list.

python experiments/usual_spellings.py
"""

from collections import Counter, defaultdict

from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.files import atomic_file
from actr_parse.language.spellings import EXCEPTIONS, by_dictionary
from actr_parse.trees.node import tagged_words

FEWEST_USES = 2
# A word of the dictionary is a name only if it hardly ever is anything else: "Tom", not "Bill".
FEWEST_USES_AS_NAME, NAME_SHARE = 6, 0.93


def usual(lower: str, spellings: Counter[str]) -> str | None:
    guess = by_dictionary(lower)
    if spellings.total() < FEWEST_USES:
        return guess
    commonest, count = spellings.most_common(1)[0]
    is_plain = commonest in (lower, lower.capitalize(), lower.upper())
    is_sure = count >= FEWEST_USES_AS_NAME and count >= NAME_SHARE * spellings.total()
    return commonest if is_sure or (guess != lower and is_plain) else guess


if __name__ == "__main__":
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tree in load_treebank("open").trees:
        words = [word for word, _ in tagged_words(tree)]
        if 2 * sum(map(str.islower, words)) < sum(map(str.isalpha, words)):
            continue  # a heading
        for before, word, after in zip(words, words[1:], [*words[2:], "."], strict=False):
            is_in_name = word.istitle() and (before.istitle() or after.istitle())
            if is_in_name and by_dictionary(word.lower()) == word.lower():
                continue  # "Senate Finance Committee" says nothing of "committee"
            if word.isalpha() and len(word) > 1 and (before[0].isalnum() or before == ","):
                counts[word.lower()][word] += 1
    found = {lower: usual(lower, spellings) for lower, spellings in counts.items()}
    differing = [word for lower, word in found.items() if word and word != by_dictionary(lower)]
    with atomic_file(EXCEPTIONS) as scratch:
        scratch.write_text("\n".join(sorted(differing, key=str.lower)) + "\n", encoding="utf-8")
