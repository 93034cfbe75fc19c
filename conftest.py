"""Doctests are collected only from modules that have some, since others may need an extra."""

from pathlib import Path

collect_ignore = [
    path
    for path in Path(__file__).with_name("actr_parse").rglob("*.py")
    if b">>>" not in path.read_bytes()
]
