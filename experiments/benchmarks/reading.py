"""The recorded schedule, against pyactr run on every word."""

import time

import numpy as np

from actr_parse.commands.read import reading_task
from actr_parse.reading.schedule import tape

REPEATS = 200


def measure():
    for model in ("paper", "wrap-up", "reader"):
        task = reading_task("natural-stories", model)
        values, words = task.model.values(), len(task.words)
        began = time.process_time()
        schedule = task.schedule()
        whole = schedule.tape_of(task.passages)
        theta, work = schedule.theta(values), tape.workspace(whole, 1)
        seconds = time.process_time() - began
        yield {"job": f"`{model}`: record {words:,} words", "value": seconds, "unit": "s"}

        began = time.process_time()
        simulated = task.simulate()
        pyactr_ms = 1000 * (time.process_time() - began)
        tape.backward(whole, work, schedule.predict(theta))
        began = time.process_time()
        for _ in range(REPEATS):
            tape.backward(whole, work, tape.forward(whole, theta, work))
        ms = 1000 * (time.process_time() - began) / REPEATS
        yield {
            "job": f"`{model}`: all times and their gradient",
            "value": ms,
            "unit": "ms",
            "baseline": f"pyactr, times alone: {pyactr_ms / 1000:.0f} s",
            "ratio": pyactr_ms / ms,
        }

        rng = np.random.default_rng(0)
        settings = [
            {name: values[name] * rng.uniform(0.3, 1.7) for name in task.model.free}
            for _ in range(5)
        ]
        everywhere = np.abs(schedule.predict(theta) - simulated).max()
        yield {
            "job": f"`{model}`: largest difference from pyactr: every shape at 5 settings, "
            "every word at one",
            "value": max(task.check(settings), everywhere),
            "unit": "ms",
            "floor": 0.5,
        }
