"""From rows of words, regions or sentences to a `Text` with one row per displayed word."""
