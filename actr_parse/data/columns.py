"""The names that people give their columns."""

from collections.abc import Iterable, Mapping

import pandas as pd

from actr_parse.data.grids import name_key
from actr_parse.errors import InputError, suggestion

Names = Mapping[str, tuple[str, ...]]

# Ours, then the others that stand for it, most telling first.
STIMULUS_NAMES: Names = {
    "item": ("item_id", "item_number", "item_num", "item_no", "story", "text_id", "sent_id",
             "sentence_id"),
    "zone": ("word_position", "word_number", "word_num", "word_no", "word_pos", "word_index",
             "wnum", "position", "pos"),
    "word": ("token", "words"),
    "sentence": ("sentences", "text", "stimulus"),
    "tag": ("tags", "pos_tag", "xpos"),
    "condition": ("cond",),
    "experiment": ("expt", "exp"),
}  # fmt: skip
TIME_NAMES: Names = {
    **STIMULUS_NAMES,
    "subject": ("subj", "participant", "subject_id", "subj_id", "participant_id", "worker_id",
                "reader", "sub", "pid", "ppt", "prolific_id", "prolific_pid"),
    "zone": (*STIMULUS_NAMES["zone"], "region_number", "region", "roi", "ia_id"),
    "word": (*STIMULUS_NAMES["word"], "ia_label"),
    "rt": ("rt_ms", "reading_time", "reading_time_ms", "mean_rt", "rt_mean",
           "observed_ms", "raw_rt", "reaction_time"),
    "se": ("sem", "se_rt", "rt_se", "std_error", "stderr", "standard_error"),
    "sd": ("sd_rt", "rt_sd"),
    "n": ("n_obs",),
    "correct": ("accuracy", "acc", "qcorrect"),
    "duration": ("fixation_duration", "fix_duration", "fdur", "current_fix_duration"),
    "fixation": ("fixation_number", "fixation_index", "fix_index", "fxno", "current_fix_index"),
    "trial": ("trial_index", "trial_number"),
}  # fmt: skip
MEASURE_NAMES: Names = {
    "self-paced": ("self_paced_reading_time",),
    "first-pass": ("first_pass_time", "fprt", "rt_first_pass", "gaze_duration",
                   "ia_first_run_dwell_time"),
    "go-past": ("go_past_time", "rpd", "rt_go_past", "regression_path_duration",
                "ia_regression_path_duration"),
}  # fmt: skip


def every_name(names: Names) -> list[str]:
    return [*names, *(other for others in names.values() for other in others)]


def column_mapping(columns: Mapping[str, str] | Iterable[str] | None) -> dict[str, str]:
    """Ours to theirs, from a dict or from strings such as `rt=RT`."""
    if not isinstance(columns, Mapping):
        texts = [columns] if isinstance(columns, str) else list(columns or ())
        if bad := [text for text in texts if "=" not in text]:
            raise InputError(f"Map a column as OURS=YOURS, such as rt=RT, not as '{bad[0]}'.")
        columns = dict(text.split("=", 1) for text in texts)
    mapping = {ours.strip(): theirs.strip() for ours, theirs in columns.items()}
    for ours in mapping:
        if ours not in TIME_NAMES:
            raise InputError(
                f"Column mapping: '{ours}' is none of our names, which come first, as in rt=RT. "
                + suggestion(ours, TIME_NAMES)
            )
    return mapping


def with_our_names(
    table: pd.DataFrame, names: Names, source: str, mapping: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The table with a column under each of our names that one of its own stands for."""
    theirs = {name_key(name): name for name in reversed(table.columns)}
    chosen = {}
    for ours, name in (mapping or {}).items():
        if name not in table.columns and name_key(name) not in theirs:
            hint = suggestion(name, table.columns)
            raise InputError(f"{source}: no column named '{name}' to use as '{ours}'. {hint}")
        chosen[ours] = name if name in table.columns else theirs[name_key(name)]
    for ours, others in names.items():
        found = [theirs[key] for key in map(name_key, (ours, *others)) if key in theirs]
        found = [name for name in found if name not in chosen.values()]
        if ours == "zone":  # a `position` or a `region` may well be a label, such as "critical"
            found = [name for name in found if name == ours or _is_numbered(table[name])]
        if ours not in chosen and found:
            chosen[ours] = ours if ours in found else found[0]
    named = table.drop(columns=list(chosen.values()))
    named = named.assign(**{ours: table[name] for ours, name in chosen.items()})
    for ours in ("item", "subject", "condition"):
        if ours in chosen and _is_numbered(named[ours]):  # 3.0 is what pandas makes of 3
            named[ours] = named[ours].str.removesuffix(".0")
    return named


def _is_numbered(cells: pd.Series) -> bool:
    return bool(pd.Series(cells.unique(), dtype=str).str.fullmatch(r"\d+(\.0)?|\?|").all())
