"""Make models/word-vectors.npz: what a memory knows of English words before it meets a treebank.

    python experiments/word_vectors.py models/word-vectors.npz /usr/share/wordnet/data.verb

A word's vector has two parts. The first is its GPT-2 input embedding, reduced to its principal
components. The second, for verbs, is its frames: how strongly GPT-2 expects an object, a clause,
nothing and so on after the verb, how often it expects the verb to be passive, and how many of the
verb's senses WordNet 3.0 lists with each frame. Debian's package wordnet-base has that file.
"""

import sys
from collections import defaultdict
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import torch
import wordfreq
from lemminflect import getAllInflections, getAllLemmas
from transformers import AutoModelForCausalLM, AutoTokenizer

from actr_parse.parsing.neural import GPT2
from actr_parse.parsing.neural.vectors import STEPS_PER_SD, pretrained_vectors

WORDS, COMPONENTS = 50_000, 70
DETERMINERS = "the a an his her their its my your our some"
# What may come next: after the active verb, after "him" as its object, and after the passive.
ACTIVE = {
    "object": DETERMINERS,
    "object pronoun": "him them me us",
    "clause": "he she they we I there",
    "that": "that",
    "question": "what how why whether if",
    "infinitive": "to",
    "preposition": "in on at from with for into through over about across",
    "particle": "up out off down away back",
    "nothing": ". , and",
}
AFTER_OBJECT = {
    "second object": DETERMINERS,
    "object and infinitive": "to",
    "object and clause": "that he she they",
}
PASSIVE = {"agent": "by", "passive with object": DETERMINERS, "passive with clause": "that he"}
# By WordNet's numbers for its sentence frames.
LISTED = {
    "listed without an object": {1, 2, 3, 4, 12, 13, 22, 23, 27},
    "listed with an object": {5, 8, 9, 10, 11, *range(14, 22), 24, 25, 30, 31},
    "listed with a predicate": {6, 7},
    "listed with two objects": {14},
    "listed with a recipient": {14, 15},
    "listed with a clause": {26, 34},
    "listed with an infinitive": {28},
    "listed with object and infinitive": {24, 25},
    "listed with a gerund": {33},
}


def verb_of(word):
    return next(iter(getAllLemmas(word, "VERB").get("VERB", ())), None)


@torch.inference_mode()
def continuations(model, tokenizer, opening, verbs, ending, *kinds):
    """ln P(verb | opening), then ln P of each kind of word after the verb and after the ending."""
    start, end = tokenizer.encode(opening), tokenizer.encode(ending)
    spelt = [tokenizer.encode(f" {verb}") for verb in verbs]
    followers = [
        (place, [tokenizer.encode(" " * word.isalpha() + word)[0] for word in words.split()])
        for place, kind in enumerate(kinds)
        for words in kind.values()
    ]
    found = np.empty((len(verbs), 1 + len(followers)))
    by_length = sorted(range(len(verbs)), key=lambda n: len(spelt[n]))
    for length, group in groupby(by_length, lambda n: len(spelt[n])):
        while batch := list(islice(group, 128)):
            ids = torch.tensor([start + spelt[n] + end for n in batch])
            states = model.transformer(ids).last_hidden_state[:, len(start) - 1 :]
            expected = model.lm_head(states).log_softmax(-1)
            own = expected[:, :length].gather(2, ids[:, len(start) : len(start) + length, None])
            after = [expected[:, length + place, words].logsumexp(-1) for place, words in followers]
            found[batch] = torch.stack([own.sum((1, 2)), *after], 1)
    return found


def expected_frames(verbs):
    """[verb, frame], as log probabilities."""
    tokenizer = AutoTokenizer.from_pretrained(GPT2)
    model = AutoModelForCausalLM.from_pretrained(GPT2)
    forms = [getAllInflections(verb, "VERB") for verb in verbs]
    pasts = [form["VBD"][0] for form in forms]
    participles = [form.get("VBN", form["VBD"])[0] for form in forms]
    active = continuations(model, tokenizer, "\nShe", pasts, " him", ACTIVE, AFTER_OBJECT)
    passive = continuations(model, tokenizer, "\nHe was", participles, "", PASSIVE)
    return np.column_stack([active[:, 1:], passive[:, 1:], passive[:, 0] - active[:, 0]])


def listed_frames(verbs, wordnet):
    """[verb, frame]: the root of the share of its senses that have the frame."""
    senses = defaultdict(list)
    for line in Path(wordnet).read_text().splitlines():
        if line.startswith(" "):  # the licence
            continue
        fields = line.partition("|")[0].split()
        count = int(fields[3], 16)
        rest = fields[4 + 2 * count :]
        listed = rest[2 + 4 * int(rest[0]) :]
        for place, word in enumerate(fields[4 : 4 + 2 * count : 2], 1):
            pairs = zip(listed[1::3], listed[2::3], strict=True)
            own = {int(frame) for frame, only in pairs if int(only, 16) in (0, place)}
            senses[word].append([bool(own & frames) for frames in LISTED.values()])
    shares = {verb: np.sqrt(np.mean(found, axis=0)) for verb, found in senses.items()}
    usual = np.mean(list(shares.values()), axis=0)
    return np.array([shares.get(verb, usual) for verb in verbs])


def main(out, wordnet):
    english = wordfreq.get_frequency_dict("en")
    words = list(islice((word for word in english if word.isalpha()), WORDS))
    rows = {word: row for row, word in enumerate(words)}
    vectors = pretrained_vectors("gpt2", words, COMPONENTS) / STEPS_PER_SD

    # GPT-2 cuts a rare inflected form into pieces that say little, so its lemma helps out.
    tokenizer, whole = AutoTokenizer.from_pretrained(GPT2), vectors.copy()
    for word, row in rows.items():
        lemmas = [lemma for found in getAllLemmas(word).values() for lemma in found]
        if lemmas and lemmas[0] in rows and len(tokenizer.encode(f" {word}")) > 1:
            vectors[row] = 0.4 * whole[row] + 0.7 * whole[rows[lemmas[0]]]

    lemmas = {word: verb for word in words if (verb := verb_of(word))}
    pasts = {verb: getAllInflections(verb, "VERB").get("VBD", [""])[0] for verb in lemmas.values()}
    verbs = [verb for verb, past in pasts.items() if past in english]
    frames = np.hstack([expected_frames(verbs), listed_frames(verbs, wordnet)])
    known = dict(zip(verbs, (frames - frames.mean(axis=0)) / frames.std(axis=0), strict=True))
    names = ["verb", *ACTIVE, *AFTER_OBJECT, *PASSIVE, "passive", *LISTED]
    framed = np.zeros((len(words), len(names)))
    for word, verb in lemmas.items():
        if verb in known:
            framed[rows[word]] = [1, *known[verb]]
    table = np.clip(np.round(np.hstack([vectors, framed]) * STEPS_PER_SD), -127, 127)
    np.savez_compressed(
        out,
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        vectors=table.astype(np.int8),
        steps_per_sd=STEPS_PER_SD,
        frames=names,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
