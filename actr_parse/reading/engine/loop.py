"""The event loop. Each module has at most one event ahead, at the time that `due` gives.

Like pyactr, it rounds every event to 0.1 ms. Whatever takes no time is over before the next rule
is chosen.
"""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints, Longs
from actr_parse.compiled import compiled, inner
from actr_parse.memory.activation import LIFETIME_S
from actr_parse.reading.draws import ACTIVATION, logistic, passage_key
from actr_parse.reading.engine import procedural
from actr_parse.reading.engine import rules as r
from actr_parse.reading.engine.costs import ENCODING, FIRST_RULE, KEY, Clocks, Costs, seconds
from actr_parse.reading.engine.memory import Activation, Memory, plain, search, store
from actr_parse.reading.engine.procedural import Buffers, Utilities
from actr_parse.reading.simulation.agent import MAX_FIRINGS_PER_WORD, MAX_SECONDS

FINE, NO_ROOM, IMPOSSIBLE_TIME, FAULT = range(4)
FAILED, NO_WORD = 0, 1  # columns of `retrieved`; then come this word, the one before, and so on

# The reader's place. `position` counts requests for a key press, and `pressed` the presses.
PLACE = np.dtype(
    [(name, np.int64) for name in ["first", "words", "key", "position", "pressed", "attended"]]
    + [(name, np.int64) for name in ["fired", "drawn"]]
    + [(name, np.int64) for name in ["rule", "logged", "status", "run"]]
    + [(name, float) for name in ["now", "firing_end"]]
)
# A module's coming event. `action` is the rule's request, and `delivers` whether a chunk comes.
MODULE = np.dtype(
    [("due", float), ("rounded_off", float)]
    + [(name, np.int64) for name in ["action", "process", "delivers", "remembers", "rounded_at"]]
)
EVENT = np.dtype(
    [(name, np.int64) for name in ("row", "cost", "module")] + [("start", float), ("end", float)]
)


class Model(NamedTuple):
    rules: r.Rules
    lexicon: r.Lexicon
    costs: Costs
    activation: Activation
    forgets: Ints  # [row]: whether attending to the word empties memory


class State(NamedTuple):
    buffers: Buffers
    coming: Ints  # [buffer, slot]: the chunk that its event brings, where ABSENT leaves a slot be
    modules: np.ndarray
    request: Ints
    memory: Memory
    utilities: Utilities
    clocks: Clocks


class Results(NamedTuple):
    """Those that are empty are not wanted. `events` are those of the first run."""

    ms: Floats  # [run, row]
    parts: Floats  # [row, process]: seconds, summed over runs
    retrieved: Ints  # [buffer, row, outcome]: how many searches ended so
    events: np.ndarray


@inner(forceinline=True)
def _rounded(time: float) -> float:
    return np.rint(time * 1e4) / 1e4


@inner(forceinline=True)
def _spend(
    model: Model, state: State, out: Results, at: np.void, module: int, cost: int, entry: int,
    position: int, factor: float,
) -> float:  # fmt: skip
    """The seconds of a cost, charged to its process at one position."""
    noise = 0.0
    if model.costs.noisy[cost]:
        noise = model.activation.noise * logistic(
            at["key"], ACTIVATION, at["position"], at["drawn"]
        )
        at["drawn"] += 1
    taken = factor * seconds(model.costs, state.clocks, cost, entry, position, at["now"], noise)
    if not 0 <= taken <= MAX_SECONDS:
        at["status"], taken = IMPOSSIBLE_TIME, 0.0
    state.clocks.spent[position & 3, model.costs.process[cost]] += taken
    state.modules[module]["process"] = model.costs.process[cost]
    if len(out.events) and not at["run"] and position < at["words"]:
        event = out.events[min(at["logged"], len(out.events) - 1)]
        event["row"], event["cost"], event["module"] = at["first"] + position, cost, module
        event["start"], event["end"] = at["now"], at["now"] + taken
        at["logged"] += 1
    return taken


@inner(forceinline=True)
def _clear(model: Model, state: State, at: np.void, buffer: int) -> None:
    is_kept = model.rules.is_goal[buffer] or state.modules[buffer]["remembers"]
    is_kept = is_kept and state.buffers.full[buffer]
    if is_kept and not store(state.memory, state.buffers.held, buffer, at["now"]):
        at["status"] = NO_ROOM
    state.buffers.full[buffer] = 0


@inner(forceinline=True)
def _fill(rules: r.Rules, variables: Ints, action: int, chunks: Ints, buffer: int) -> None:
    """Write what an action says into a chunk."""
    kind = rules.actions[action, 2]
    for at in range(rules.actions[action, 3], rules.actions[action, 4]):
        value = rules.fillings[at, 1]
        chunks[buffer, rules.fillings[at, 0]] = variables[value] if rules.fillings[at, 2] else value
    for slot in range(chunks.shape[1]):
        chunks[buffer, slot] = max(chunks[buffer, slot], rules.blanks[kind, slot])


@inner(forceinline=True)
def _copy(source: Ints, row: int, target: Ints, buffer: int) -> None:
    for slot in range(target.shape[1]):
        target[buffer, slot] = source[row, slot]


@inner(forceinline=True)
def _requested(rules: r.Rules, variables: Ints, action: int, request: Ints) -> int:
    """Fill in `request`, as `search` takes it. A variable that was never filled asks nothing."""
    size = 0
    for at in range(rules.actions[action, 3], rules.actions[action, 4]):
        value, unwanted = rules.fillings[at, 1], rules.fillings[at, 3]
        value = variables[value] if rules.fillings[at, 2] else value
        if value != r.UNSET or unwanted:
            request[size, 0], request[size, 1] = rules.fillings[at, 0], plain(value)
            request[size, 2] = unwanted
            size += 1
    return size


@inner(forceinline=True)
def _look_up(
    model: Model, state: State, out: Results, at: np.void, action: int, position: int
) -> float:
    lexicon, request = model.lexicon, state.request
    buffer, kind = model.rules.actions[action, 1], model.rules.actions[action, 2]
    module, word, nth = state.modules[buffer], -1, 1
    for cue in range(_requested(model.rules, state.buffers.variables, action, request)):
        if request[cue, 0] == r.ID:
            word = request[cue, 1] - r.WORD_ID
        else:
            nth = lexicon.numbers[request[cue, 1]] if request[cue, 1] < r.WORD_ID else -1
    _clear(model, state, at, buffer)
    if word < 0 or nth < 0:
        at["status"], word = FAULT, 0
    entry = lexicon.entries[kind, at["first"] + word] + nth - 1
    module["delivers"] = nth >= 1 and entry < lexicon.entries[kind, at["first"] + word + 1]
    if module["rounded_at"] != position:
        module["rounded_at"], module["rounded_off"] = position, 0.0
    due = module["rounded_off"]  # handed on, so that rounding does not add up within a word
    if module["delivers"]:
        cost = FIRST_RULE + len(model.rules.spans) + len(state.modules) - 3 + kind
        due += _spend(model, state, out, at, buffer, cost, entry, position, 1.0)
        _copy(lexicon.chunks, lexicon.first[kind] + entry, state.coming, buffer)
        state.coming[buffer, r.ID] = r.WORD_ID + word
    taken = max(_rounded(due), 0.0)
    module["rounded_off"] = due - taken
    return taken


@inner(forceinline=True)
def _search(
    model: Model, state: State, out: Results, at: np.void, action: int, position: int
) -> float:
    buffers, buffer, row = (
        state.buffers,
        model.rules.actions[action, 1],
        at["first"] + at["attended"],
    )
    size = _requested(model.rules, buffers.variables, action, state.request)
    chunk, latency, at["drawn"] = search(
        state.memory, model.activation, buffers.held, buffers.full, state.request, size,
        at["now"], at["key"], at["position"], at["drawn"],
    )  # fmt: skip
    state.modules[buffer]["delivers"], outcome = chunk >= 0, FAILED
    if chunk >= 0:
        _copy(state.memory.chunks, chunk, state.coming, buffer)
        back = at["attended"] - (state.coming[buffer, r.ID] - r.WORD_ID)
        outcome = 2 + back if 0 <= back < out.retrieved.shape[2] - 2 else NO_WORD
    if len(out.retrieved):
        out.retrieved[buffer, row, outcome] += 1
    cost = FIRST_RULE + len(model.rules.spans) + buffer
    return _spend(model, state, out, at, buffer, cost, row, position, latency)


@inner(forceinline=True)
def _complete(model: Model, state: State, at: np.void, buffer: int) -> None:
    """A buffer's request ends."""
    buffers, module = state.buffers, state.modules[buffer]
    kind = model.rules.actions[module["action"], 0]
    module["due"], buffers.state[buffer] = np.inf, r.FREE
    if kind == r.MODIFIES_LATER:
        at["status"] = at["status"] if buffers.full[buffer] else FAULT
        for slot in range(state.coming.shape[1]):
            old, new = buffers.held[buffer, slot], state.coming[buffer, slot]
            buffers.held[buffer, slot] = new if new > r.UNSET else max(old, new)
    elif module["delivers"]:
        if kind in (r.LOOKS_UP, r.SEARCHES):
            _clear(model, state, at, buffer)
            module["remembers"] = kind == r.SEARCHES and model.rules.rehearses[buffer]
        _copy(state.coming, buffer, buffers.held, buffer)
        buffers.full[buffer] = 1
    else:
        buffers.state[buffer] = r.ERROR


@inner(forceinline=True)
def _act(model: Model, state: State, out: Results, at: np.void, rule: int) -> None:
    """Changes to buffers come first, and then the requests. `@` holds up the next rule."""
    rules, buffers, modules = model.rules, state.buffers, state.modules
    position, row, fired = at["position"], at["first"] + at["attended"], at["firing_end"]
    for action in range(rules.spans[rule, 2], rules.spans[rule, 3]):
        kind, buffer = rules.actions[action, 0], rules.actions[action, 1]
        module, is_request = modules[buffer], r.MODIFIES_LATER <= kind <= r.PRESSES
        if kind == r.MODIFIES:
            at["status"] = at["status"] if buffers.full[buffer] else FAULT
            _fill(rules, buffers.variables, action, buffers.held, buffer)
        elif kind == r.CLEARS:
            _clear(model, state, at, buffer)
        elif kind == r.PRESSES:
            at["status"] = at["status"] if module["due"] == np.inf else FAULT
            module["due"] = _rounded(
                fired + _spend(model, state, out, at, buffer, KEY, row, position, 1.0)
            )
            at["position"], at["fired"], at["drawn"] = position + 1, 0, 0
            state.clocks.spent[at["position"] & 3, :] = 0.0
        elif r.OVERWRITES <= kind <= r.CREATES:
            cost = FIRST_RULE + len(rules.spans) + buffer
            due = _rounded(fired + _spend(model, state, out, at, buffer, cost, row, position, 1.0))
            is_now = kind == r.OVERWRITES and due <= at["now"]
            chunks = buffers.held if is_now else state.coming
            _copy(rules.blanks, rules.actions[action, 2], chunks, buffer)
            _fill(rules, buffers.variables, action, chunks, buffer)
            if is_now:
                buffers.full[buffer] = 1
            else:
                module["due"], module["action"], module["delivers"] = due, action, 1
                is_request = True
                if kind == r.OVERWRITES:
                    modules[-1]["due"] = due
                    at["status"] = at["status"] if action + 1 == rules.spans[rule, 3] else FAULT
        buffers.state[buffer] = r.BUSY if is_request else r.FREE
    for action in range(rules.spans[rule, 2], rules.spans[rule, 3]):
        if rules.actions[action, 0] == r.CREATES:
            _clear(model, state, at, rules.actions[action, 1])
    for action in range(rules.spans[rule, 2], rules.spans[rule, 3]):
        kind, buffer = rules.actions[action, 0], rules.actions[action, 1]
        if r.MODIFIES_LATER <= kind <= r.PRESSES:
            buffers.state[buffer] = r.BUSY
        if kind == r.MODIFIES_LATER and modules[buffer]["due"] <= at["now"]:
            _complete(model, state, at, buffer)
        elif kind == r.LOOKS_UP:
            taken = _look_up(model, state, out, at, action, position)
            modules[buffer]["due"], modules[buffer]["action"] = _rounded(fired + taken), action
        elif kind == r.SEARCHES:
            taken = _search(model, state, out, at, action, position)
            modules[buffer]["due"], modules[buffer]["action"] = _rounded(fired + taken), action


@inner(forceinline=True)
def _show(model: Model, state: State, out: Results, at: np.void) -> None:
    """The next word appears."""
    visual, row = len(state.modules) - 3, at["first"] + at["pressed"]
    state.clocks.onsets[row], state.buffers.state[visual] = at["now"], r.BUSY
    taken = _spend(model, state, out, at, visual, ENCODING, row, at["pressed"], 1.0)
    state.modules[visual]["due"] = _rounded(at["now"] + taken)


@inner(forceinline=True)
def _select(model: Model, state: State, out: Results, at: np.void) -> None:
    rules, procedural_module = model.rules, len(state.modules) - 1
    rule = procedural.select(
        rules, state.buffers, state.utilities, at["key"], at["position"], at["fired"]
    )
    at["rule"] = rule
    if rule < 0:
        return
    if state.utilities.noise > 0:
        procedural.matches(rules, state.buffers, rule)  # a rival may have bound the variables since
    at["fired"] += 1
    if at["fired"] > MAX_FIRINGS_PER_WORD:
        at["status"] = FAULT
    if rules.spans[rule, 4]:
        at["attended"] = min(at["pressed"], at["words"] - 1)
        if model.forgets[at["first"] + at["attended"]]:
            state.memory.sizes[:] = 0
    if state.utilities.alpha >= 0:
        procedural.note_use(state.utilities, rule, at["now"])
    row, cost = at["first"] + at["attended"], FIRST_RULE + rule
    taken = _spend(model, state, out, at, procedural_module, cost, row, at["position"], 1.0)
    at["firing_end"] = at["now"] + taken
    state.modules[procedural_module]["due"] = _rounded(at["firing_end"])


@inner(forceinline=True)
def _begin(model: Model, state: State, at: np.void) -> None:
    for buffer in range(len(model.rules.starts)):
        _copy(model.rules.starts, buffer, state.buffers.held, buffer)
        state.buffers.full[buffer], state.buffers.state[buffer] = model.rules.filled[buffer], r.FREE
    for number in range(len(state.modules)):
        module = state.modules[number]
        module["due"], module["rounded_at"], module["remembers"] = np.inf, -1, 0
        if number < len(model.rules.starts):
            module["remembers"] = model.rules.filled[number] and model.rules.rehearses[number]
    state.memory.sizes[:], state.clocks.spent[:] = 0, 0.0
    state.clocks.onsets[at["first"] : at["first"] + at["words"]] = -LIFETIME_S
    procedural.rank(state.utilities)
    at["position"] = at["pressed"] = at["attended"] = at["fired"] = at["drawn"] = 0
    at["now"], at["rule"] = 0.0, -1


@inner(forceinline=True)
def _read(model: Model, state: State, out: Results, at: np.void) -> None:
    """One passage. The modules are the buffers, `visual`, `manual` and the procedural one."""
    modules, buffers = state.modules, state.buffers
    visual, manual, rules = len(modules) - 3, len(modules) - 2, len(modules) - 1
    _begin(model, state, at)
    _show(model, state, out, at)
    onset, waited, awaited, may_choose = 0.0, 0.0, 0, True
    while at["status"] == FINE:
        module = 0
        for other in range(1, len(modules)):
            module = other if modules[other]["due"] < modules[module]["due"] else module
        due, row = modules[module]["due"], at["first"] + at["pressed"]
        if due > at["now"] and may_choose and modules[rules]["due"] == np.inf:
            _select(model, state, out, at)
            may_choose = False
            if at["rule"] >= 0 and waited and len(out.parts):
                out.parts[row, awaited] += waited
                waited = 0.0
            continue
        if due == np.inf:
            at["status"] = FAULT
            break
        if due > at["now"]:
            busy = manual if modules[manual]["due"] < np.inf else rules
            if modules[busy]["due"] == np.inf:
                waited, awaited = waited + due - at["now"], modules[module]["process"]
            elif len(out.parts):
                out.parts[row, modules[busy]["process"]] += due - at["now"]
            at["now"] = due
            # pyactr tests a rule again as its firing ends, before any chunk that arrives with it.
            if modules[rules]["due"] == due and at["rule"] >= 0:
                at["rule"] = (
                    at["rule"] if procedural.matches(model.rules, buffers, at["rule"]) else -1
                )
        may_choose = True
        if module == rules:
            rule, at["rule"], modules[rules]["due"] = at["rule"], -1, np.inf
            if rule >= 0:
                if state.utilities.alpha >= 0 and not np.isnan(state.utilities.rewards[rule]):
                    procedural.reward(
                        state.utilities, state.utilities.rewards[rule], at["firing_end"]
                    )
                _act(model, state, out, at, rule)
        elif module == manual:
            out.ms[at["run"], row], onset = 1000 * (due - onset), due
            modules[manual]["due"], buffers.state[manual] = np.inf, r.FREE
            at["pressed"] += 1
            if at["pressed"] == at["words"]:
                break
            _show(model, state, out, at)
        elif module == visual:
            modules[visual]["due"], buffers.state[visual], buffers.full[visual] = np.inf, r.FREE, 1
            buffers.held[visual, r.VALUE] = r.WORD_ID + at["pressed"]
        else:
            _complete(model, state, at, module)


@compiled(makes_arrays=False, nogil=True)
def read_passages(
    model: Model, state: State, out: Results, place: np.ndarray, passages: Longs, seed: int,
    first_run: int,
) -> int:  # fmt: skip
    """Every run reads each of the `passages`: its first row, its words and its item's number.

    Gives the number of the passage in which a run went wrong, if `place` says that one did.
    """
    at = place[0]
    for run in range(len(out.ms)):
        at["run"] = run
        for rule in range(len(state.utilities.first)):
            state.utilities.present[rule] = state.utilities.first[rule]
        for passage in range(len(passages)):
            at["first"], at["words"] = passages[passage, 0], passages[passage, 1]
            at["key"] = passage_key(seed, first_run + run, passages[passage, 2])
            _read(model, state, out, at)
            if at["status"] != FINE:
                return passage
    return -1
