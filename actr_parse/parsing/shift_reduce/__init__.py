"""The shift-reduce parser of Dotlačil & de Haan (2021)."""
