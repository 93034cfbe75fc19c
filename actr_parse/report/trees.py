"""Every sentence's final tree, with the parse before and after each of its repairs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from actr_parse.language.penn.normalise import bare
from actr_parse.parsing.result import Repair
from actr_parse.reading.task import Task
from actr_parse.report.page import Alert, Section
from actr_parse.report.style import shortened
from actr_parse.report.tree_layout import Drawing, lay_out
from actr_parse.trees.node import Node, to_text

MAX_SENTENCES = 2000
_MAX_WORDS = 80  # of one drawing; the brackets below it are always whole
_ALL_OPEN, _NAMED_DOUBTS = 8, 10


@dataclass(frozen=True)
class ParsedSentence:
    """`repairs` each come with the word that forces them."""

    title: str
    text: str
    tree: Node
    doubt: str
    is_given: bool
    repairs: Sequence[tuple[str, Repair]]

    @property
    def brackets(self) -> str:
        return to_text(self.tree)


@dataclass(frozen=True)
class TreeList:
    """The block that `parse_view.html` shows as one fold-out for each sentence."""

    sentences: Sequence[ParsedSentence]

    @property
    def all_open(self) -> bool:
        return len(self.sentences) <= _ALL_OPEN

    def final(self, tree: Node) -> Drawing:
        return lay_out(tree.children, _MAX_WORDS, mark_newest=False)

    def partial(self, store: Sequence[Node]) -> Drawing:
        return lay_out(store)


def parsed_sentences(task: Task, titles: Mapping[Any, str]) -> list[ParsedSentence]:
    words, items, doubts = (task.words[name].tolist() for name in ("word", "item", "doubt"))
    repairs = defaultdict(list)
    for repair in task.parse.repairs:
        repairs[repair.row].append((words[repair.row], repair))
    found = []
    for sentence, tree in zip(task.text.sentences[:MAX_SENTENCES], task.parse.trees, strict=False):
        rows = range(sentence.rows[0], sentence.rows[-1] + 1)
        item, is_given = items[rows[0]], tree == sentence.tree
        found.append(
            ParsedSentence(
                title=titles.get(item, f"item {shortened(str(item), 30)}"),
                text=" ".join(words[row] for row in rows),
                tree=bare(tree) if is_given else tree,
                doubt=doubts[rows[-1]],
                is_given=is_given,
                repairs=[repair for row in rows for repair in repairs.get(row, ())],
            )
        )
    return found


def trees_section(task: Task, titles: Mapping[Any, str] | None = None) -> Section:
    """`titles` name the items, where their ids say little."""
    sentences, total = parsed_sentences(task, titles or {}), len(task.text.sentences)
    blocks: list[Any] = [
        "The tree on which the reader ends each sentence, and the partial trees before and after "
        "each repair. Check them: the times rest on these parses. To correct one, copy its "
        "brackets into a column “tree” of your items and edit them."
    ]
    if doubtful := [f"{s.title}: {s.doubt}. “{s.text}”" for s in sentences if s.doubt]:
        heading = f"The parse is doubtful in {len(doubtful):,} of {len(sentences):,} sentences"
        rest = ["The others are marked below."] * (len(doubtful) > _NAMED_DOUBTS)
        blocks.append(Alert(heading, doubtful[:_NAMED_DOUBTS] + rest))
    if total > len(sentences):
        blocks.append(f"These are the first {len(sentences):,}; `parse` gives all {total:,}.")
    return Section("Trees and repairs", [*blocks, TreeList(sentences)])
