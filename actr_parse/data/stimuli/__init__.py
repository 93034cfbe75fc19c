"""Whatever a user gives as a text."""

from actr_parse.data.stimuli.load import load_text

__all__ = ["load_text"]
