import math

from nltk import Tree
from wordfreq import word_frequency

import actr_parse


class RightBranching:
    """Expects each word by its frequency, and nests the rest of the sentence under it."""

    name = "right-branching"

    def parse(self, tokens):
        leaves = [Tree("NN" if token[0].isalnum() else ".", [token]) for token in tokens]
        tree = Tree("S", [leaves.pop()])
        while leaves:
            tree = Tree("S", [leaves.pop(), tree])
        chances = [
            word_frequency(t, "en", minimum=1e-8) if t[0].isalnum() else 0.05 for t in tokens
        ]
        return tree, {"surprisal": [-math.log2(chance) for chance in chances]}


words = actr_parse.read("The horse raced past the barn fell.", parser=RightBranching())
print(words[["word", "memory_surprisal", "predicted_ms"]])
