"""pyactr's settings as a reader has them, and the settings of a model file that do nothing."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from pyactr import ACTRModel

from actr_parse.errors import InputError, suggestion
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model.decay import DECAYING_FACTS
from actr_parse.reading.model.productions import parse_production, slots
from actr_parse.reading.model.schema import ModelFile

Place = tuple[str, ...]  # the keys that lead to a setting, such as ("parameters", "decay")

PYACTR_NUMBERS = {
    name: float(value)
    for name, value in ACTRModel.MODEL_PARAMETERS.items()
    if not isinstance(value, bool | dict)
}
PYACTR_SWITCHES = {
    **{k: v for k, v in ACTRModel.MODEL_PARAMETERS.items() if k not in PYACTR_NUMBERS},
    "subsymbolic": True,
    "motor_prepared": True,
    "emma_noise": False,
    "automatic_visual_search": False,
    "association_only_from_chunks": False,
    "buffer_spreading_activation": {},  # pyactr's own is shared by all models
}
_NO_SEARCH = (
    "it bears only on searches of the model's own declarative memory, and no rule makes one. "
    "Words and parsing steps are timed by the formulas under [retrievals]"
)
_AT_GAZE = "each word appears at the point of gaze"
_NEVER = {
    "motor_prepared": "every key press takes the time [timing] key",
    "eye_mvt_scaling_parameter": "a word is seen after the time [timing] encoding, so set that",
    "eye_mvt_angle_parameter": _AT_GAZE,
    "emma_landing_site_noise": _AT_GAZE,
}


class Usage:
    """What the rules of a model file ask for, and the names that their times depend on."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        rules = [parse_production(rule.production) for rule in file.rules.values()]
        self.keys = {key for rule in rules for key in (*rule.conditions, *rule.actions)}
        self.tested = {slot for rule in rules for _, c in rule.chunks() for slot in slots(c)}
        requests = {
            (key[1:], chunk.typename)
            for rule in rules
            for key, chunk in rule.chunks()
            if key[0] == "+" and key[1:] in file.buffers
            if file.buffers[key[1:]].kind == "retrieval"
        }
        self.looked_up = {(buffer, kind) for buffer, kind in requests if kind in file.retrievals}
        self.searched = {buffer for buffer, _ in requests - self.looked_up}
        self.delayed = {
            name
            for name, buffer in file.buffers.items()
            if buffer.kind == "goal" and self.keys & {sign + name for sign in "+*@"}
        }
        self.places: set[Place] = set()  # of the formulas under [retrievals] that count
        self.names = self._names(*self._formulas())

    def _formulas(self) -> Iterator[Any]:
        file = self.file
        yield from (file.timing.pace, file.timing.encoding, file.timing.key)
        yield from (part for rule in file.rules.values() for part in (rule.duration, rule.utility))
        sources = file.pyactr.get("buffer_spreading_activation")
        yield from sources.values() if isinstance(sources, dict) and self.searched else ()
        yield from (file.buffers[name].delay for name in self.delayed)
        yield from (file.buffers[name].scale for name in self.searched)
        for _, kind in self.looked_up:
            retrieval = file.retrievals[kind]
            named = self._names(retrieval.latency or "latency")
            yield retrieval.latency or 0
            if retrieval.activation is not None and named & {"latency", "activation"}:
                self.places.add(("retrievals", kind, "activation"))
                yield retrieval.activation
                if "latency" in named:
                    self.places.add(("timing", "latency"))
                    yield file.timing.latency

    def _names(self, *formulas: Any) -> set[str]:
        """Those in the formulas, and in the terms behind them."""
        names = {name for formula in formulas for name in _names_in(formula)}
        for term, formula in reversed(self.file.terms.items()):
            names |= _names_in(formula) if term in names else set()
        return names

    def idle(self) -> dict[Place, str]:
        """Each setting that differs from its default and yet can change no time, with the cause."""
        given = self.file.model_dump(exclude_defaults=True)
        return {place: cause for place, cause in self._unused() if _at(given, place) is not None}

    def _unused(self) -> Iterator[tuple[Place, str]]:
        file, causes = self.file, self._idle_in_pyactr()
        for name, value in file.pyactr.items():
            if name in causes and value != PYACTR_SWITCHES[name]:
                yield ("pyactr", name), causes[name]
        for name, parameter in file.parameters.items():
            if name in self.names:
                continue
            if name not in PYACTR_NUMBERS:
                hint = suggestion(name, sorted(self.names & file.parameters.keys()))
                yield ("parameters", name), f"no time uses it. {hint}"
            elif name in causes and (parameter.prior or parameter.value != PYACTR_NUMBERS[name]):
                yield ("parameters", name), causes[name]
        for name in file.terms:
            if name not in self.names:
                yield ("terms", name), "no time uses it"
        if "practice" not in self.names | self.tested:
            yield (
                ("practice",),
                "no time in this model depends on practice, as those of `reader` do",
            )
        if not self.searched:
            yield ("forget_sentences",), "no rule searches the model's own declarative memory"
        if cause := causes.get("strength_of_association"):
            yield ("cue_in_fan",), cause
        if not file.pyactr.get("utility_learning"):
            for name in file.rules:
                yield ("rules", name, "reward"), "[pyactr] utility_learning is off"
        for name in file.buffers:
            if name not in self.delayed:
                cause = "it times +, * and @ on a buffer of kind goal, and no rule does that here"
                yield ("buffers", name, "delay"), cause
            for key in () if name in self.searched else ("scale", "rehearse"):
                cause = "no rule searches the model's own declarative memory in this buffer"
                yield ("buffers", name, key), cause
        for kind in file.retrievals:
            if kind not in {asked for _, asked in self.looked_up}:
                yield ("retrievals", kind), "no rule asks a buffer of kind retrieval for it"
            elif ("retrievals", kind, "activation") not in self.places:
                yield ("retrievals", kind, "activation"), "its `latency` formula does not use it"
        if ("timing", "latency") not in self.places:
            yield ("timing", "latency"), "nothing under [retrievals] is timed by it"

    def _idle_in_pyactr(self) -> dict[str, str]:
        on = PYACTR_SWITCHES | self.file.pyactr
        no_search = not self.searched and _NO_SEARCH
        unused = not self.searched and "no time uses it"

        def needs(switch: str) -> str | bool:
            return not on[switch] and f"[pyactr] {switch} is off"

        no_spreading = no_search or needs("buffer_spreading_activation")
        no_learning = no_search or needs("baselevel_learning")
        still_eyes = "+visual" not in self.keys and "no rule moves the eyes with +visual>"
        unrewarded = all(rule.reward is None for rule in self.file.rules.values())
        causes = {
            "rule_firing": "no rule's duration uses it",
            "latency_factor": unused,
            "latency_exponent": unused,
            "decay": no_learning and self.names.isdisjoint(DECAYING_FACTS) and "no time uses it",
            "instantaneous_noise": not self.places and unused,
            "retrieval_threshold": no_search,
            "baselevel_learning": no_search,
            "optimized_learning": no_learning,
            "partial_matching": no_search,
            "mismatch_penalty": no_search or needs("partial_matching"),
            "buffer_spreading_activation": no_search,
            "spreading_activation_restricted": no_spreading,
            "strength_of_association": no_spreading,
            "association_only_from_chunks": no_spreading,
            "utility_learning": unrewarded and "no rule has a `reward`",
            "utility_alpha": needs("utility_learning"),
            "emma": still_eyes,
            "emma_noise": still_eyes and not self.file.timing.encoding and "[timing] encoding is 0",
            "automatic_visual_search": self.keys.isdisjoint(
                ("=visual_location", "?visual_location")
            )
            and "no rule tests the buffer visual_location",
        }
        return {name: str(cause) for name, cause in causes.items() if cause} | _NEVER


def _names_in(formula: str | float) -> set[str]:
    leaves = fx.leaves(fx.parse(formula))
    return {leaf.operands[0] for leaf in leaves if leaf.operation not in fx.SPENT}


def _at(tables: Any, place: Place) -> Any:
    return reduce(lambda table, key: None if table is None else table.get(key), place, tables)


def _setting(file: ModelFile, place: Place) -> Any:
    """A fitted parameter stays the same setting whatever value a fit gives it."""
    setting = _at(file.model_dump(), place)
    return (setting["prior"] or setting) if setting and place[0] == "parameters" else setting


def left_over(file: ModelFile, bases: Sequence[ModelFile], stored: ModelFile | None) -> set[Place]:
    """The idle settings that are a `stored` fit's, or that worked in a model which this extends.

    Whoever removes a rule need not remove its parameters too.
    """

    def inherited(place: Place) -> bool:
        setting = _setting(file, place)
        return (stored is not None and _setting(stored, place) == setting) or any(
            _setting(base, place) == setting and place not in Usage(base).idle() for base in bases
        )

    return set(filter(inherited, Usage(file).idle()))


def check_all_take_effect(file: ModelFile, excused: set[Place]) -> None:
    for place, cause in Usage(file).idle().items():
        if place not in excused:
            table = f"[{'.'.join(place[:-1])}] " if len(place) > 1 else ""
            stop = "" if cause.endswith(("?", ".")) else "."
            raise InputError(f"{table}{place[-1]} would change nothing: {cause}{stop}")
