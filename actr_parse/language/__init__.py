"""What ordinary English looks like: its words, its capitals and its treebanks' tags."""
