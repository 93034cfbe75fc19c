import pytest

from actr_parse.commands.read import reading_task

TEXT = [
    "The reporter who the photographer sent to the editor hoped for a story. He left, sadly.",
    "Which book did the old woman say that the boy read?",
    "Stop.",
    "The dog barked, and the dog that the cat chased ran.",
]


@pytest.fixture(scope="session")
def task():
    """The paper's model on a text with gaps, commas, repeated words and a one-word item."""
    return reading_task(TEXT, "paper")


@pytest.fixture(scope="session")
def changed(task):
    """The same task with tables laid over its model."""
    return lambda **tables: task.with_model(task.model.extend(**tables))


@pytest.fixture(scope="session")
def once():
    """A rule that fires once at each word with the given facts, just before the key press."""

    def tables(facts, actions="", **keys):
        production = f"""
            =g> isa reading state finish
            =word> isa word id =id {facts} done None
            ?retrieval> state free
            ==>
            =word> isa word done yes
            {actions}"""
        return {
            "chunk_types": {"word": ["done"]},
            "rules": {"mine": {"production": production, **keys}},
        }

    return tables
