"""The texts and reading times of the named corpora."""

from actr_parse.data import natural_stories
from actr_parse.data.text import Text


def named_text(name: str) -> Text:
    return natural_stories.stories()
