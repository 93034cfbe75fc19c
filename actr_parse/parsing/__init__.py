"""Parsing a text by retrieval from memory."""
