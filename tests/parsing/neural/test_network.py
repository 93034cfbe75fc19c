import math

import pytest
import torch

from actr_parse.parsing.neural.decisions import derive
from actr_parse.parsing.neural.layers import CoupledLSTM
from actr_parse.parsing.neural.losses import reinforce_loss
from actr_parse.parsing.neural.settings import PRESETS
from actr_parse.transitions.left_corner.decisions import NULL


def test_the_coupled_gates_by_hand():
    lstm = CoupledLSTM(1, 1, 1)
    lstm.gates[0].weight.data = torch.tensor([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
    lstm.gates[0].bias.data.zero_()
    cell, hidden = lstm(torch.tensor([[0.5]]), (torch.tensor([[2.0]]), torch.tensor([[-1.0]])))
    forget, output = 1 / (1 + math.exp(-0.5)), 1 / (1 + math.exp(1))
    expected = forget * 2 + (1 - forget) * math.tanh(-0.5)
    assert cell.item() == pytest.approx(expected)
    assert hidden.item() == pytest.approx(output * math.tanh(expected))


@torch.no_grad()
def test_the_store_follows_equations_5_12_and_13(untrained, toy):
    parser = untrained(lstm_layers=2)
    network = parser.network

    def lstm(*vectors):
        memory = network.store_lstm.empty(1)
        for vector in vectors:
            memory = network.store_lstm(vector, memory)
        return memory[-1]

    derivation = derive(toy.trees[-1], "left")
    embedded, _ = network.words.embed(parser.encode([[step.word for step in derivation]])[0])
    steps = torch.tensor(parser.inventory.encode(derivation))[:, 1:, None]
    state, store, last_null, cases = network.start(1, 5), [], False, set()
    for decision, word, (top, bottom) in zip(derivation[:-1], embedded, steps, strict=False):
        context = network.context(state.summary, state.decisions, state.words)
        generated = network.generate(state, context, word)
        state = network.project_bottom(state, generated, torch.tensor([0]), top, bottom)

        w, a, b = generated.word, network.top_category(top), network.bottom_category(bottom)
        finished = [store.pop()[0]] if last_null else []
        if decision.top == NULL:
            store[-1] = (store[-1][0], lstm(w, *finished, store[-1][1], b))
        else:
            store.append((lstm(w, *finished, a), b))
        cases.add((last_null, decision.top == NULL))
        last_null = decision.bottom == NULL
        assert state.depth.item() == len(store)
        torch.testing.assert_close(state.summary, lstm(*(v for pair in store for v in pair)))
    assert len(cases) == 4


def test_the_reinforce_loss_has_the_gradient_of_expected_f1():
    joint = torch.tensor([[-3.0, -4.0, -2.5]], requires_grad=True)
    f1 = torch.tensor([[1.0, 0.5, 0.2]])
    (expected,) = torch.autograd.grad(-(joint.softmax(1) * f1).sum(), joint)
    torch.testing.assert_close(torch.autograd.grad(reinforce_loss(joint, f1), joint)[0], expected)


def test_the_preset_is_table_3():
    paper = PRESETS["jin-schuler"]
    assert (paper.lstm_layers, paper.feed_forward_layers, paper.dropout) == (2, 2, 0.3)
    assert (paper.trained_size, paper.pretrained_size) == (80, 100)
    assert (paper.tag_size, paper.decision_size) == (48, 50)
    assert paper.store_size == paper.word_lstm_size == paper.decision_lstm_size == 256
