"""The Penn Treebank's annotation, to which every English treebank is brought."""
