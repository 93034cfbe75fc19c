"""Named corpora: what each is, and where its files lie."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from actr_parse.data.corpora import downloads
from actr_parse.errors import InputError, suggestion
from actr_parse.files import cache_dir
from actr_parse.progress import say

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Corpus:
    holds: str
    terms: str


_STORIES_TERMS = "CC BY-NC-SA 4.0; Futrell et al. 2021"
CORPORA = {
    "ptb-sample": Corpus(
        "3,914 Penn Treebank trees", "© LDC, non-commercial use; Marcus et al. 1993"
    ),
    "masc": Corpus("35,000 trees of many genres, with traces", "open; Ide et al. 2008"),
    "gum": Corpus("14,600 trees, no traces", "CC BY 4.0, texts per LICENSE.txt; Zeldes 2017"),
    "natural-stories": Corpus("10 stories: trees, mean self-paced times", _STORIES_TERMS),
    "natural-stories-readers": Corpus(
        "single readers' times: a local subset, or else all", _STORIES_TERMS
    ),
    "natural-stories-readers-full": Corpus("all single readers' times (92 MB)", _STORIES_TERMS),
    "sap": Corpus("72 garden-path pairs, with readers' effects", "MIT; Huang et al. 2024"),
    "grodner-gibson": Corpus("relative clauses, self-paced", "MIT; Grodner & Gibson 2005"),
    "npz-digging-in": Corpus("NP/Z garden paths, mean self-paced times", "MIT; Maina-Kilaas 2026"),
    "sturt-replication": Corpus("NP/S and NP/Z garden paths, by region", "MIT; Fang 2021"),
    "vslk-2010": Corpus("centre embedding, self-paced, per reader", "MIT; Vasishth et al. 2010"),
    "ucl": Corpus(
        "mean self-paced and eye-tracking times", "Frank et al. 2013; de Varda et al. 2023"
    ),
    "provo": Corpus("mean first-pass times", "Luke & Christianson 2018; Pimentel & Meister 2024"),
}
READERS_SUBSET = "subset.tsv"
# Tables that were derived from their sources, so that there is no file to download.
DERIVED = {"npz-digging-in": "item_means.csv", "sturt-replication": "regions.csv"}


def data_root() -> Path:
    """The folder that holds a folder per corpus."""
    return Path(os.environ.get("ACTR_PARSE_DATA") or cache_dir() / "corpora").expanduser()


def _source(name: str) -> str:
    """The corpus whose files serve `name`. The readers' subset is no download, so all stand in."""
    if name not in CORPORA:
        raise InputError(f"No corpus is named '{name}'. {suggestion(name, CORPORA)}")
    if name == "natural-stories-readers" and not (data_root() / name / READERS_SUBSET).is_file():
        return "natural-stories-readers-full"
    return name


def _folder(source: str) -> Path:
    return data_root() / source.removesuffix("-readers-full")


def is_present(name: str) -> bool:
    source = _source(name)
    folder = _folder(source)
    if source == "ptb-sample":
        return any(folder.glob("wsj_*.mrg"))
    if source in DERIVED:
        return (folder / DERIVED[source]).is_file()
    return all((folder / pin.path).is_file() for pin in downloads.pins(source))


def list_corpora() -> "pd.DataFrame":
    """Each corpus, its terms, and whether it is on this computer."""
    import pandas as pd  # `harvest` has no other use for it

    rows = [(name, is_present(name), c.holds, c.terms) for name, c in CORPORA.items()]
    return pd.DataFrame(rows, columns=["name", "present", "holds", "terms"])


def fetch(name: str) -> Path:
    """Download what is absent or damaged of a corpus, and return its folder."""
    source = _source(name)
    if source in DERIVED and not is_present(source):
        raise InputError(
            f"'{name}' has no download, as its table was derived from the authors' files "
            f"({CORPORA[name].terms}). Put it at {_folder(source) / DERIVED[source]}."
        )
    if source != "ptb-sample":
        downloads.fetch_pinned(source, _folder(source))
    elif not is_present(source):
        downloads.fetch_ptb_sample(_folder(source))
    return _folder(source)


def corpus_path(name: str) -> Path:
    """The corpus's folder, downloaded on first use unless ACTR_PARSE_DATA says where it is."""
    folder = _folder(_source(name))
    if is_present(name):
        return folder
    if name in DERIVED:
        return fetch(name)
    if os.environ.get("ACTR_PARSE_DATA"):
        raise InputError(
            f"{folder}: the corpus '{name}' is absent or incomplete there. Run "
            f"`actr-parse data fetch {name}`, or point ACTR_PARSE_DATA at the folder that holds it."
        )
    say(f"Downloading {name} ({CORPORA[name].terms}) to {folder}")
    return fetch(name)
