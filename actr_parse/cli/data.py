"""`actr-parse data`."""

from typing import Annotated

import typer

command = typer.Typer(
    help="List and download the named corpora.", no_args_is_help=True, rich_markup_mode=None
)


@command.command("list")
def list_corpora() -> None:
    """Show each corpus, its terms, and whether it is on this computer."""
    from actr_parse.data.corpora import CORPORA, data_root, is_present
    from actr_parse.progress import say

    say(f"Corpora are kept in {data_root()}")
    width = max(map(len, CORPORA))
    for name, corpus in CORPORA.items():
        state = "present" if is_present(name) else "absent"
        print(f"{name:{width}}  {state:7}  {corpus.holds} ({corpus.terms})")


@command.command("fetch")
def fetch_corpus(name: Annotated[str, typer.Argument(help="A name from `data list`.")]) -> None:
    """Download a corpus, or check and repair the copy that is here, and print its folder."""
    from actr_parse.data.corpora import fetch

    print(fetch(name))
