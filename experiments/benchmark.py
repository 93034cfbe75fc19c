"""Run the speed and memory benchmarks, and print one Markdown table.

    python experiments/benchmark.py [TOPIC...]

Each topic is a file in benchmarks/, with a function `measure` that yields rows; the topic
`fitting:measure_long` runs the fits that take minutes. Needs the corpora
(`actr-parse data list`) and an otherwise idle machine.
"""

import json
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent / "benchmarks"
TOPICS = (
    *("memory", "left_corner", "neural", "reading", "fitting", "cores"),
    *("data", "reports", "compare"),
)
COLUMNS = ("job", "measured", "floor", "baseline", "ratio")
# Each topic has a process of its own, so that no cache or peak of memory carries over.
RUNNER = """
import importlib, json, sys
topic, _, function = sys.argv[1].partition(":")
for row in getattr(importlib.import_module(topic), function or "measure")():
    print("ROW", json.dumps(row, default=float), flush=True)
"""


def cell(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def main(topics):
    print(f"| {' | '.join(COLUMNS).title()} |\n{'|---' * len(COLUMNS)}|")
    for topic in topics or TOPICS:
        output = subprocess.check_output(
            [sys.executable, "-c", RUNNER, topic], cwd=FOLDER, text=True
        )
        for line in output.splitlines():
            if line.startswith("ROW "):
                row = json.loads(line[4:])
                row["measured"] = f"{cell(row['value'])} {row['unit']}"
                cells = ["" if row.get(name) is None else cell(row[name]) for name in COLUMNS]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
