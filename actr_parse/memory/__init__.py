"""Declarative memory of parsing steps: equations, harvest, retrieval and file format."""
