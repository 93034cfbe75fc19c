"""Reading treebanks against NLTK's reader, and making the garden-path report."""

import tempfile

import nltk
import pandas as pd
from measuring import cpu_seconds

from actr_parse import garden_path
from actr_parse.analysis.garden_path import PAPER_PAIRS
from actr_parse.data.corpora import corpus_path
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.trees.read import read_trees

COPIES = 100


def measure():
    paths = sorted(corpus_path("ptb-sample").glob("wsj_*.mrg"))
    ours = cpu_seconds(lambda: [read_trees(path) for path in paths])
    theirs = cpu_seconds(lambda: [nltk.Tree.fromstring(f"({path.read_text()})") for path in paths])
    yield {
        "job": "Read the Penn sample's trees",
        "value": ours,
        "unit": "s",
        "baseline": f"nltk.Tree.fromstring: {theirs:.2f} s",
        "ratio": ours / theirs,
    }
    seconds = cpu_seconds(lambda: load_treebank("open"))
    yield {"job": "Read and unify the open treebanks", "value": seconds, "unit": "s"}

    garden_path()  # loading the memory is no part of the rows below
    many = pd.concat(PAPER_PAIRS.assign(pair=copy) for copy in range(COPIES))
    for items in (PAPER_PAIRS, many):
        with tempfile.TemporaryDirectory() as folder:
            seconds = cpu_seconds(lambda items=items, out=folder: garden_path(items, out=out))
        job = f"garden_path() on {len(items) // 2} pairs, with report and figures"
        yield {"job": job, "value": seconds, "unit": "s"}
