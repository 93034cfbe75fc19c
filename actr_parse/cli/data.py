"""`actr-parse data`."""

from typing import Annotated

import typer

command = typer.Typer(
    help="List and download the named corpora.", no_args_is_help=True, rich_markup_mode=None
)


@command.command("list")
def show_corpora() -> None:
    """Show each corpus, its terms, and whether it is on this computer."""
    from actr_parse.data.corpora import CORPORA, data_root, list_corpora
    from actr_parse.progress import say

    say(f"Corpora are kept in {data_root()}")
    width = max(map(len, CORPORA))
    for name, present, holds, terms in list_corpora().itertuples(index=False):
        print(f"{name:{width}}  {'present' if present else 'absent':7}  {holds} ({terms})")


@command.command("fetch")
def fetch_corpus(name: Annotated[str, typer.Argument(help="A name from `data list`.")]) -> None:
    """Download a corpus, or check and repair the copy that is here, and print its folder."""
    from actr_parse.data.corpora import fetch

    print(fetch(name))
