"""`harvest`: a treebank's parsing steps as chunks of declarative memory."""

from typing import Any

from actr_parse.commands.outputs import Output, input_paths
from actr_parse.data.corpora.treebanks import load_treebank, without_cycle_collection
from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath
from actr_parse.jobs import as_long_job
from actr_parse.memory.store import Memory, save_memory
from actr_parse.parsing.shift_reduce import harvest as shift_reduce_harvest
from actr_parse.parsing.shift_reduce.presets import DEFAULT_PRESET, PRESETS


@without_cycle_collection()
@as_long_job
def harvest(
    treebank: Any,
    out: StrPath | None = None,
    system: str | None = None,
    preset: str | None = None,
    learn: bool = False,
    jobs: int | None = None,
    *,
    encoding: str | None = None,
    cluster: Any = None,
) -> Memory:
    """Make a memory from one treebank or a list of them, and save it if `out` is given.

    The default `system` is "left-corner", which makes a memory of the same kind as `english`.
    `preset` and `learn` are for "shift-reduce", and imply it: `preset="paper"` gives the cues,
    weights and three votes of Dotlačil & de Haan, and `learn` learns the cue weights and the noise.
    """
    if out is not None:
        Output(out, "harvest", input_paths(treebank)).check()
    system = system or (shift_reduce_harvest.SYSTEM if preset or learn else "left-corner")
    if system == shift_reduce_harvest.SYSTEM:
        preset = preset or DEFAULT_PRESET
        if preset not in PRESETS:
            raise InputError(f"There is no preset '{preset}'. {suggestion(preset, PRESETS)}")
        trees = load_treebank(treebank, encoding=encoding)
        memory = shift_reduce_harvest.harvest(trees, PRESETS[preset], learn, jobs)
    else:
        from actr_parse.parsing.memory_parsers import system_parser  # brings in pandas

        module = system_parser(system).code()
        if preset:
            raise InputError(f"Presets are for shift-reduce memories, not {system} ones.")
        memory = module.harvest(load_treebank(treebank, encoding=encoding), jobs=jobs)
    if out is not None:
        save_memory(memory, out)
    return memory
