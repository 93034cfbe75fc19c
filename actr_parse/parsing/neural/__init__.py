"""Neural models: the only code that imports torch."""

from importlib.util import find_spec

from actr_parse.errors import InputError

GPT2 = "openai-community/gpt2"


def require_extra() -> None:
    """Call before importing any module here that needs torch."""
    if find_spec("torch") is None:
        raise InputError(
            "This needs PyTorch, which comes with the 'neural' extra. "
            "In a checkout of actr-parse: pip install '.[neural]'"
        )
