"""Whatever a user gives as reading times."""

from actr_parse.data.times.load import describe, load_times

__all__ = ["describe", "load_times"]
