"""Mistakes in rules that pyactr would let pass, or report without naming the cause."""

from collections.abc import Mapping

from pyactr.chunks import Chunk
from pyactr.utilities import SPECIALCHUNKTYPES

from actr_parse.errors import InputError, suggestion
from actr_parse.reading.model.productions import Production, slots
from actr_parse.reading.model.schema import ModelFile
from actr_parse.reading.model.settings import PYACTR_SWITCHES

Types = Mapping[str, set[str]]
BUILT_IN_BUFFERS = ("visual", "visual_location", "manual")
_BUILT_IN_TYPES = {name: set(fields.split(", ")) for name, fields in SPECIALCHUNKTYPES.items()}
_STATES = ("free", "busy", "error")
_QUERIES = {"buffer": ("full", "empty"), "state": _STATES}
_MOVEMENT_QUERIES = _QUERIES | dict.fromkeys(("preparation", "processor", "execution"), _STATES)
_UNSUPPORTED = {
    "production_compilation": "a compiled rule would keep one word's id, and have no duration",
    "subsymbolic": "words and parsing steps are timed by their activations",
    "activation_trace": "pyactr would print it among the results; use --trace, or `pyactr_model`",
}
_NEVER_NEGATIVE = ("decay", "instantaneous_noise", "utility_noise")


def check_settings(file: ModelFile) -> None:
    switches = {name: type(default) for name, default in PYACTR_SWITCHES.items()}
    for name, value in file.pyactr.items():
        if not isinstance(value, switches.get(name, ())):
            raise InputError(
                f"[pyactr] has no such switch as {name} = {value}; numbers go under [parameters]. "
                f"{suggestion(name, switches)}"
            )
        for buffer in value if isinstance(value, dict) else ():
            _check_buffer(buffer, file)
        if name in _UNSUPPORTED and value != PYACTR_SWITCHES[name]:
            setting = f"{name} = {str(value).lower()}"
            raise InputError(f"[pyactr] {setting} is not supported: {_UNSUPPORTED[name]}.")
    for name in _NEVER_NEGATIVE:
        if name in file.parameters and file.parameters[name].value < 0:
            raise InputError(f"[parameters] {name} cannot be below 0.")
    for name in file.buffers.keys() & set(BUILT_IN_BUFFERS):
        raise InputError(f"[buffers.{name}]: that buffer is built in.")
    for name in file.terms.keys() & file.parameters.keys():
        raise InputError(f"'{name}' is both a term and a parameter.")
    if not file.rules:
        raise InputError('the model has no rules. Start the file with extends = "paper".')


def check_chunk(chunk: Chunk, types: Types) -> None:
    known = {**_BUILT_IN_TYPES, **types}
    if chunk.typename in known:
        allowed, owner = known[chunk.typename], f"chunk type '{chunk.typename}'"
    elif chunk.typename.startswith("undefined"):  # pyactr's name for a chunk without `isa`
        allowed, owner = set().union(*known.values()), "any chunk type"
    else:
        raise InputError(
            f"there is no chunk type '{chunk.typename}'; declare it under [chunk_types]. "
            f"{suggestion(chunk.typename, known)}"
        )
    for slot in sorted(slots(chunk).keys() - allowed):
        advice = "Declare it under [chunk_types], or give the text a column of that name."
        raise InputError(f"'{slot}' is not a slot of {owner}. {advice} {suggestion(slot, allowed)}")


def check_production(production: Production, file: ModelFile, types: Types) -> None:
    for key in [*production.conditions, *production.actions]:
        _check_buffer(key[1:], file)
        if key[0] == "!":
            raise InputError(f"{key}> would call Python, which a model file may not do.")
    for key, query in production.conditions.items():
        if key[0] == "?":
            _check_query(key, query)
    bound = {key[1:] for key in production.conditions if key[0] == "="}
    for key, chunk in production.chunks():
        try:
            check_chunk(chunk, types)
        except InputError as error:
            raise InputError(f"in {key}>, {error}") from None
        variables = {value.variables for value in slots(chunk).values() if value.variables}
        if production.conditions.get(key) is chunk:
            bound |= variables
            continue
        for variable in sorted(variables - bound):
            raise InputError(f"in {key}>, no condition binds ={variable}.")
        if key[0] == "+":
            _check_request(key[1:], chunk, file)


def _check_buffer(name: str, file: ModelFile) -> None:
    known = [*file.buffers, *BUILT_IN_BUFFERS]
    if name not in known:
        raise InputError(
            f"there is no buffer '{name}'; declare it under [buffers]. {suggestion(name, known)}"
        )


def _check_query(key: str, query: Mapping[str, str]) -> None:
    allowed = _MOVEMENT_QUERIES if key[1:] in ("manual", "visual") else _QUERIES
    for question, answer in query.items():
        if answer not in allowed.get(question, ()):
            forms = [f"{q} {a}" for q, answers in allowed.items() for a in answers]
            asked = f"{question} {answer}"
            raise InputError(f"{key}> cannot ask '{asked}'. {suggestion(asked, forms)}")


def _check_request(buffer: str, chunk: Chunk, file: ModelFile) -> None:
    given = slots(chunk)
    if buffer == "manual" and str(given.get("key")).upper() != "SPACE":
        raise InputError("+manual> must press the key space, which shows the next word.")
    is_retrieval = buffer in file.buffers and file.buffers[buffer].kind == "retrieval"
    if is_retrieval and chunk.typename in file.retrievals and given.keys() - {"nth"} != {"id"}:
        raise InputError(
            f"+{buffer}> asks for a '{chunk.typename}' by the word's `id`, and perhaps by `nth`, "
            "and by no other slot."
        )
