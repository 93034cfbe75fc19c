"""The shift-reduce transition system."""
