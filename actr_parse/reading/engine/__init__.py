"""A model compiled to tables, and the event loop that runs them as pyactr would."""
