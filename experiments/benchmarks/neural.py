"""The neural parser's batched search, against the same search one hypothesis at a time."""

import runpy
import time
from importlib.util import find_spec
from pathlib import Path

import actr_parse
from actr_parse.data.stimuli import load_text
from actr_parse.files import bundled

WIDTH = 100


def _search_row():
    import torch

    from actr_parse.parsing.neural.model import BATCH_PARSES
    from actr_parse.parsing.neural.storage import load_neural_model

    twin = Path(__file__).parents[2] / "tests/parsing/neural/plain_search.py"
    plain_search = runpy.run_path(str(twin))["plain_search"]
    parser = load_neural_model(bundled("models") / "parser.safetensors")
    depth = parser.settings.max_depth
    sentences = [sentence.tokens for sentence in load_text("natural-stories").sentences]
    batch = [tokens for tokens in sentences if len(tokens) == 12][: BATCH_PARSES // WIDTH]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.no_grad():
        list(parser.beams(batch, WIDTH, depth, extended=False))  # oneDNN prepares each shape once
        start = time.process_time()
        *_, last = parser.beams(batch, WIDTH, depth, extended=False)
        batched = time.process_time() - start

    start = time.process_time()
    plain = []
    for tokens in parser.encode(batch)[0].unbind(1):
        *_, beam = plain_search(parser.network, tokens, WIDTH, depth)
        plain.append([parse.score for parse in beam])
    single = time.process_time() - start
    torch.set_num_threads(threads)
    torch.testing.assert_close(last.after, last.after.new_tensor(plain), atol=1e-3, rtol=0)
    return {
        "job": f"Neural search at width {WIDTH}: batched against plain, same beams",
        "value": single / batched,
        "unit": "times faster",
        "floor": 20,
        "baseline": f"one hypothesis at a time: {12 * len(batch) / single:.1f} tokens/s",
        "ratio": batched / single,
    }


def measure():
    if find_spec("torch") is None:
        return
    yield _search_row()
    start = time.perf_counter()
    actr_parse.surprisal("natural-stories", beam=WIDTH, jobs=2)
    yield {
        "job": f"Neural surprisal for Natural Stories, width {WIDTH}, two processes",
        "value": time.perf_counter() - start,
        "unit": "s",
        "floor": 180,
    }
