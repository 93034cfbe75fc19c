"""Phrase-structure trees: reading, normalising, heads and bracket scoring."""
