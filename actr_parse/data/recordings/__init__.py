"""From labs' files and named corpora to times that are tied to a text, not yet trimmed."""
