"""What competes when a verb retrieves its subject, or a gap its filler."""

import numpy as np
import pandas as pd

from actr_parse.language.features import number

_NUMBERS = ("singular", "plural")


def _heads(words: pd.DataFrame) -> np.ndarray:
    """The nouns and pronouns that the next word does not carry on, as in "cable car"."""
    nominal = words["nominal"].to_numpy(bool)
    carried_on = np.append((words["category"] == "noun")[1:], False) & ~words["punctuated"]
    return nominal & ~(carried_on & ~words["sentence_end"]).to_numpy(bool)


def _between(marked: np.ndarray, first: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How many rows are marked from each `first` up to its `end`."""
    before = np.append(0, np.cumsum(marked))
    return (before[end] - before[first]).clip(0)


def subject_facts(words: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each finite verb with a subject, how well its two cues single that subject out.

    The rivals are the heads of the other noun phrases so far in the sentence. A verb that shows no
    number, such as "sent", has no such cue.
    """
    subject, rows = words["subject_row"].to_numpy(int), np.arange(len(words))
    start, heads = rows - words["position"].to_numpy() + 1, _heads(words)
    heads_number = words["number"].where(heads, "")
    wanted = words["agreement"].fillna("")
    given = number(words["form"].iloc[subject].set_axis(words.index), words["subject_tag"])
    given = np.where(words["subject_conjoined"], "", given.fillna(""))

    def rivals(matching: np.ndarray) -> np.ndarray:
        return (_between(matching, start, rows) - matching[subject]) * (subject >= 0)

    return {
        "has_subject": subject >= 0,
        "shows_number": (wanted != "").to_numpy() & (subject >= 0),
        "agrees": (wanted == "").to_numpy() | (given == "") | (given == wanted) | (subject < 0),
        "subject_rivals": rivals(heads & (words["role"] == "subject").to_numpy()),
        "number_rivals": sum(
            rivals((heads_number == own).to_numpy()) * (wanted == own).to_numpy()
            for own in _NUMBERS
        ),
    }


def gap_facts(words: pd.DataFrame, gaps: pd.DataFrame) -> dict[str, np.ndarray]:
    """The heads of noun phrases between each gap and its filler, and whether it is the subject."""
    filler, row = gaps["filler"].to_numpy(int), gaps["row"].to_numpy(int)
    subject = words["subject_row"].to_numpy(int)[row] if "subject_row" in words else row
    return {
        "filler_rivals": _between(_heads(words), filler + 1, row),
        "subject_gap": (subject >= 0) & (subject <= filler),
    }


def late_noun_facts(words: pd.DataFrame) -> dict[str, pd.Series]:
    """Where a word shows that the one before is a noun after all, as "to" does in "the key to"."""
    tags = words.get("previous_tag", pd.Series("", words.index))
    is_late = tags.str.startswith("NN") & ~words["nominal"].shift(fill_value=True)
    return {"late_noun": is_late, "late_number": number(tags, tags).where(is_late)}
