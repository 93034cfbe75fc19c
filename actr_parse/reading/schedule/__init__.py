"""A model's run, recorded once and compiled to arithmetic."""
