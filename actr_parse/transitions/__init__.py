"""Transition systems: states, legal steps, oracles and cues."""
