"""A left-corner memory of few strong chunks, matched by the similarity of labels and words."""
