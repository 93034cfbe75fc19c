"""The tables of a model file, and how one file extends another."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from actr_parse.errors import InputError, suggestion

FORMAT = 1
IN_PASSAGES = ":passages"  # ends the name of a column of draws that is for long passages
LATENCY = "latency_factor * exp(-latency_exponent * activation)"
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Arithmetic = str | float

# Where a parameter has a prior and no value, `read` uses the prior's centre.
_CENTRES: dict[str, Callable[[Mapping[str, float]], float]] = {
    "Beta": lambda p: p["mu"] if "mu" in p else p["alpha"] / (p["alpha"] + p["beta"]),
    "Exponential": lambda p: p["scale"] if "scale" in p else 1 / p["lam"],
    "Gamma": lambda p: p["mu"] if "mu" in p else p["alpha"] / p["beta"],
    "HalfNormal": lambda p: p["sigma"] * math.sqrt(2 / math.pi),
    "LogNormal": lambda p: math.exp(p["mu"]),
    "Normal": lambda p: p["mu"],
    "Uniform": lambda p: (p["lower"] + p["upper"]) / 2,
}
_POSITIVE = ("Beta", "Exponential", "Gamma", "HalfNormal", "LogNormal")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no key '{key}'. {suggestion(key, cls.model_fields)}")
        return given


class Parameter(Section):
    """Fixed at `value`, or fitted if it has a `prior`; `read` uses `value` either way.

    One that `varies` has a value for each data set in a fit of several. Long passages are then read
    with `passage_value`, and separate sentences with `value`.
    """

    value: float
    prior: dict[str, str | float] | None = None
    varies: Literal["data set"] | None = None
    passage_value: float | None = None
    about: str = ""

    @model_validator(mode="before")
    @classmethod
    def _centre(cls, given: Any) -> Any:
        prior = given.get("prior") if isinstance(given, dict) else None
        if not isinstance(prior, dict):
            return given
        if "distribution" not in prior:
            raise ValueError('a prior needs a distribution, such as distribution = "Gamma".')
        if "value" in given:
            return given
        try:
            return {**given, "value": _CENTRES[prior["distribution"]](prior)}
        except (KeyError, TypeError, ArithmeticError):
            raise ValueError(
                "this prior needs a `value` beside it; one is worked out only for "
                f"{', '.join(_CENTRES)}, with PyMC's names for their arguments."
            ) from None

    @model_validator(mode="after")
    def _can_be_pooled(self) -> Self:
        is_positive = self.prior and self.prior["distribution"] in _POSITIVE
        if self.varies and not (is_positive or self.is_probability):
            raise ValueError(
                "a parameter that varies by data set needs a prior on positive numbers or "
                f"probabilities: {', '.join(_POSITIVE)}, or Uniform from 0 to 1."
            )
        return self

    @property
    def is_probability(self) -> bool:
        prior = self.prior or {}
        uniform = {"distribution": "Uniform", "lower": 0, "upper": 1}
        return prior.get("distribution") == "Beta" or prior == uniform

    @property
    def never_negative(self) -> bool:
        lowest = min(self.value, self.passage_value or 0)
        return lowest >= 0 and (not self.prior or self.prior["distribution"] in _POSITIVE)


class Rule(Section):
    production: str = Field(max_length=10_000)
    duration: Arithmetic = "rule_firing"
    utility: Arithmetic = 0.0
    reward: float | None = None
    process: Name = "rules"
    optional: bool = False


class Buffer(Section):
    kind: Literal["goal", "retrieval"] = "goal"
    start: str | None = None
    delay: Arithmetic = 0.0
    scale: Arithmetic = 1.0
    rehearse: bool = True
    process: Name | None = None


class RetrievedType(Section):
    """A chunk type whose requests are answered from the lexicon or the parse.

    With `each`, one request retrieves all of the word's entries in that table, one after another.
    """

    source: Literal["word", "gap", "rebuilt"] = "word"
    each: Literal["step", "gap", "rebuilt"] | None = None
    slots: list[Name] = []
    activation: Arithmetic | None = None
    latency: str | None = None
    process: Name | None = None


class Timing(Section):
    pace: Arithmetic = 1.0
    encoding: Arithmetic = 0.0
    key: Arithmetic = 0.15
    latency: str = LATENCY


class Likelihood(Section):
    sigma_ms: float | None = Field(default=None, gt=0)
    skip_sentences: int = Field(default=0, ge=0)
    skip_sentence_edges: bool = False


class Fitted(Section):
    """The fit that a model's values come from. Its tables are empty once they are laid in."""

    model_sha256: str
    memory_sha256: str
    converged: bool = True
    data: list[str] = []  # the named data sets among those fitted
    values: dict[Name, float] = {}
    passage_values: dict[Name, float] = {}

    @property
    def laid_in(self) -> Self:
        return self.model_copy(update={"values": {}, "passage_values": {}})


class ModelFile(Section):
    format: int = FORMAT
    about: str = ""
    memory: str | None = None
    off: list[str] = []
    forget_sentences: bool = False
    cue_in_fan: bool = True
    practice: float | None = Field(default=None, ge=0)
    parser: dict[str, Any] = {}
    likelihood: Likelihood = Likelihood()
    pyactr: dict[str, bool | dict[str, Arithmetic]] = {}
    parameters: dict[Name, Parameter] = Field(default={}, max_length=200)
    terms: dict[Name, Arithmetic] = Field(default={}, max_length=200)
    timing: Timing = Timing()
    chunk_types: dict[Name, list[Name]] = {}
    buffers: dict[Name, Buffer] = {}
    retrievals: dict[Name, RetrievedType] = {}
    rules: dict[str, Rule] = Field(default={}, max_length=500)
    fitted: Fitted | None = None

    @property
    def sha256(self) -> str:
        """Of all that decides a given reader's times with a given memory, and what is fitted."""
        remarks = {"__all__": {"optional"}}
        others = dict.fromkeys(("about", "memory", "practice", "likelihood", "fitted"), True)
        tables = self.model_dump(exclude_defaults=True, exclude={**others, "rules": remarks})
        tables["parameters"] = {k: (p.value, bool(p.prior)) for k, p in self.parameters.items()}
        for name, parameter in self.parameters.items():
            if parameter.passage_value is not None:
                tables["parameters"][name] += (parameter.passage_value,)
        tables["order"] = list(self.rules)
        text = re.sub(r"(\s|\\[nrt])+", " ", json.dumps(tables, sort_keys=True))
        return hashlib.sha256(text.encode()).hexdigest()


def extended(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The tables of `base` with those of `changes` laid over them."""
    result = dict(base)
    for key, change in changes.items():
        old = base.get(key)
        if key == "fitted" or not isinstance(old, dict) or not isinstance(change, dict):
            result[key] = change
            continue
        table = dict(old)
        for entry, new in change.items():
            if isinstance(new, dict) and new.get("remove") is True:
                if entry not in old:
                    raise InputError(
                        f"[{key}] has no '{entry}' to remove. {suggestion(entry, old)}"
                    )
                del table[entry]
            else:
                table[entry] = _entry(key, old.get(entry), new)
        if key == "rules":  # at equal utility pyactr fires the first rule, so added ones go first
            table = dict(sorted(table.items(), key=lambda rule: rule[0] in old))
        result[key] = table
    return result


def _entry(key: str, old: Any, new: Any) -> Any:
    if key == "chunk_types" and isinstance(old, list) and isinstance(new, list):
        return old + [slot for slot in new if slot not in old]
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    if key == "parameters" and "value" in new:  # a value alone fixes the parameter
        lost = ("passage_value",) if "prior" in new else ("passage_value", "prior", "varies")
        old = {field: held for field, held in old.items() if field not in lost}
    return old | new
