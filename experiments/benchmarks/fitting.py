"""A gradient against a pyactr run, and whole fits through the command line."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import command

from actr_parse.data.times import load_times
from actr_parse.fitting.observations import DataSet
from actr_parse.fitting.problem import Problem
from actr_parse.reading.task import prepare


def fit_command(*arguments):
    """Wall-clock seconds, peak megabytes and the summary of one `actr-parse fit`."""
    with tempfile.TemporaryDirectory() as out:
        seconds, megabytes, _ = command("fit", *arguments, "--out", out)
        summary = json.loads(Path(out, "summary.json").read_text(encoding="utf-8"))
    return seconds, megabytes, summary


def diagnosed(job, summary):
    rows = summary["parameters"].values()
    return (
        f"{job} (R-hat {max(row['r_hat'] for row in rows):.3f}, "
        f"ESS {min(row['ess_bulk'] for row in rows):,.0f}, "
        f"{summary['sampler']['divergences']} divergences)"
    )


def gradient():
    times = load_times("natural-stories")
    task = prepare(times.text, "paper")
    density = Problem([DataSet.of(task, times, all_words=True)]).density(True)
    point = np.log([0.0139, 0.661])
    density(point)
    start = time.process_time()
    for _ in range(500):
        density(point)
    ours_ms = (time.process_time() - start) * 1000 / 500
    story = prepare(load_times("natural-stories", items=1).text, "paper")
    start = time.process_time()
    story.simulate()
    pyactr_ms = (time.process_time() - start) * 1000 * len(task.words) / len(story.words)
    return {
        "job": f"Log posterior and gradient, {len(task.words):,} words",
        "value": ours_ms,
        "unit": "ms",
        "floor": 1,
        "baseline": f"a pyactr run, scaled from one story: {pyactr_ms / 1000:.0f} s",
        "ratio": ours_ms / pyactr_ms,
    }


def measure():
    yield gradient()
    paper = ("natural-stories", "--model", "paper", "--items", "1,2")
    wrap_up = ("natural-stories", "--model", "wrap-up")
    for arguments in (paper, (*wrap_up, "--items", "1")):
        fit_command(*arguments, "--draws", "10", "--tune", "10")  # fills the caches

    seconds, _, summary = fit_command(*paper)
    yield {"job": diagnosed("The paper's fit", summary), "value": seconds, "unit": "s", "floor": 45}
    base, megabytes, summary = fit_command("natural-stories", "--model", "paper")
    yield {
        "job": diagnosed("`paper` on ten stories", summary),
        "value": base,
        "unit": "s",
        "floor": 120,
    }
    yield {"job": "The same, peak memory", "value": megabytes, "unit": "MB", "floor": 1500}
    seconds, _, summary = fit_command(*wrap_up)
    yield {
        "job": diagnosed("`wrap-up` on ten stories", summary),
        "value": seconds,
        "unit": "s",
        "floor": 1.5 * base,
        "baseline": f"`paper`: {base:.0f} s",
        "ratio": seconds / base,
    }


def measure_long():
    """The fits that take minutes."""
    seconds, _, summary = fit_command("natural-stories", "--model", "reader")
    yield {
        "job": diagnosed("`reader` on ten stories", summary),
        "value": seconds,
        "unit": "s",
        "floor": 360,
    }
    for model in ("paper", "reader"):
        arguments = ("natural-stories-readers", "--model", model, "--all-words")
        seconds, megabytes, summary = fit_command(*arguments)
        job = diagnosed(f"`{model}` on 88 readers' single trials", summary)
        yield {"job": job, "value": seconds, "unit": "s", "floor": 900}
        yield {"job": "The same, peak memory", "value": megabytes, "unit": "MB", "floor": 4000}
