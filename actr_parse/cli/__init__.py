"""Argument handling for the `actr-parse` command."""
