"""The names that people give their columns."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from actr_parse.data.sources import source_name
from actr_parse.data.tables.cells import whole_ids
from actr_parse.errors import InputError, suggestion

Names = Mapping[str, tuple[str, ...]]

SHEET = "sheet"  # the column that tells stacked sheets apart
# Ours, then the others that stand for it, most telling first.
STIMULUS_NAMES: Names = {
    "item": ("item_id", "item_number", "item_num", "item_no", "story", "text_id", "sent_id",
             "sentence_id"),
    "zone": ("word_position", "word_number", "word_num", "word_no", "word_pos", "word_index",
             "wnum", "position", "pos", "region_number"),
    "word": ("token", "words", "content"),
    "sentence": ("sentences", "text", "stimulus"),
    "tag": ("tags", "pos_tag", "xpos"),
    "condition": ("cond", "condition_name"),
    "experiment": ("expt", "exp"),
}  # fmt: skip
TIME_NAMES: Names = {
    **STIMULUS_NAMES,
    "subject": ("subj", "participant", "subject_id", "subj_id", "participant_id", "worker_id",
                "reader", "sub", "pid", "ppt", "prolific_id", "prolific_pid", "subject_nr",
                "subject_number", "subject_no", "participant_number", "participant_no", "pp_nr",
                "recording_session_label", "data_file", "run_id", "uniform_id",
                "participant_private_id"),
    "zone": (*STIMULUS_NAMES["zone"], "region", "roi", "ia_id", "ianum", "word_id_within_trial",
             "current_fix_interest_area_index", "current_fix_interest_area_id"),
    "word": (*STIMULUS_NAMES["word"], "ia_label", "each_word",
             "current_fix_interest_area_label"),
    "rt": ("rt_ms", "reading_time", "reading_time_ms", "mean_rt", "rt_mean",
           "observed_ms", "raw_rt", "reaction_time", "response_time"),
    "se": ("sem", "se_rt", "rt_se", "std_error", "stderr", "standard_error"),
    "sd": ("sd_rt", "rt_sd"),
    "n": ("n_obs",),
    "correct": ("accuracy", "acc", "qcorrect"),
    "duration": ("fixation_duration", "fix_duration", "fdur", "current_fix_duration"),
    "fixation": ("fixation_number", "fixation_index", "fix_index", "fxno", "current_fix_index"),
    "trial": ("trial_index", "trial_number"),
    "first_pass_skip": ("ia_skip", "word_skip", "firstrun_skip"),
    "first_fix_progressive": ("ia_first_fix_progressive", "word_first_fix_progressive"),
}  # fmt: skip
MEASURE_NAMES: Names = {
    "self-paced": ("self_paced_reading_time",),
    "first-pass": ("first_pass_time", "first_pass_ms", "first_pass_reading_time", "fprt",
                   "rt_first_pass", "gaze_duration", "gaze", "gaze_rt", "gd", "firstrun_dur",
                   "word_gaze_duration", "ia_first_run_dwell_time"),
    "go-past": ("go_past_time", "go_past_ms", "rpd", "rt_go_past", "regression_path_duration",
                "firstrun_gopast", "word_go_past_time", "ia_regression_path_duration"),
    "first-fixation": ("first_fixation_duration", "first_fixation_ms", "ffd", "firstfix_dur",
                       "firstfix_rt", "word_first_fixation_duration", "ia_first_fixation_duration"),
    "total-time": ("total_reading_time", "total_fixation_time", "tft", "trt", "total_ms",
                   "dwell_time", "word_total_reading_time", "ia_dwell_time"),
}  # fmt: skip
RESHAPE = (
    "Reshape it to a row for each word or region, with the columns subject, item, word and rt "
    "(in milliseconds)."
)


def name_key(name: object) -> str:
    """Column names match whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def lacking(table: pd.DataFrame, source: object, cause: str) -> InputError:
    return InputError(
        f"{source_name(source)}: {cause}. Its columns are: {', '.join(table.columns)[:400]}."
    )


def require(table: pd.DataFrame, names: Iterable[str], source: object) -> None:
    if absent := [f"'{name}'" for name in names if name not in table.columns]:
        raise lacking(table, source, f"no column named {' or '.join(absent)}")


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
    for ours in {"item", "subject", "condition", "experiment"} & set(chosen):
        named[ours] = whole_ids(named[ours])
    return named


def _is_numbered(cells: pd.Series) -> bool:
    return bool(
        pd.Series(cells.unique(), dtype=str).str.fullmatch(r"\d+(\.0)?|\?|\.|NA|null|").all()
    )
