"""The left-corner transition system."""
