"""Named corpora and treebanks."""

from actr_parse.data.corpora.catalogue import CORPORA, corpus_path, data_root, fetch, list_corpora

__all__ = ["CORPORA", "corpus_path", "data_root", "fetch", "list_corpora"]
