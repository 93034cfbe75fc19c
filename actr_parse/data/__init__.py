"""Users' files and named corpora, as texts, reading times and trees.

Each package is a step, and takes only from those before it:
tables (bytes to cells), corpora, layout (cells to words), recordings (lab files to untrimmed
times), stimuli (`load_text`) and times (`load_times`).
"""

from actr_parse.data.corpora import fetch
from actr_parse.data.corpora import list_corpora as list

__all__ = ["fetch", "list"]
