"""A model at work in pyactr."""
