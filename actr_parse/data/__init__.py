"""Named corpora, users' files, and words as displayed against tokens."""
