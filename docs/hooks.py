"""What MkDocs needs beyond the pages, which are written to be read as plain files too.

The README becomes the home page, any other file of the repository that a page links to becomes a
page under files/, and the page of commands gets each command's `--help`.
"""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File
from typer.main import get_command

from actr_parse.cli.main import build_app

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
HELP = "<!-- help of every command -->"


def address(path):
    """Where a file of the repository lies in the site."""
    if path == ROOT / "README.md":
        return "index.md"
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return f"files/{path.relative_to(ROOT).as_posix().removesuffix('.md')}.md"


def as_page(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".md":
        language = "toml" if path.suffix == ".toml" else "text"
        shown = f"# {path.relative_to(ROOT).as_posix()}\n\n````{language}\n{text}\n````\n"
        return f"---\nsearch:\n  exclude: true\n---\n{shown}"

    def moved(link):
        target = address((path.parent / link[0]).resolve())
        return Path(os.path.relpath(target, Path(address(path)).parent)).as_posix()

    return LINK.sub(moved, text)


def help_sections(command, parent=None, name="actr-parse"):
    context = command.context_class(command, parent, name, terminal_width=88)
    if parent:
        title = context.command_path.removeprefix("actr-parse ")
        yield f"## {title}\n\n```text\n{command.get_help(context)}\n```\n"
    for own_name, own in getattr(command, "commands", {}).items():
        yield from help_sections(own, context, own_name)


def on_files(files, config):
    pending = [ROOT / "README.md", *(DOCS / file.src_uri for file in files.documentation_pages())]
    seen = set(pending)
    for path in pending:
        if written := files.get_file_from_path(address(path)):
            files.remove(written)
        files.append(File.generated(config, address(path), content=as_page(path)))
        if path.suffix == ".md":
            for link in LINK.findall(path.read_text(encoding="utf-8")):
                target = (path.parent / link).resolve()
                if target.is_file() and not target.is_relative_to(DOCS) and target not in seen:
                    seen.add(target)
                    pending.append(target)
    return files


def on_page_markdown(markdown, **_):
    if HELP not in markdown:
        return markdown
    return markdown.replace(HELP, "\n".join(help_sections(get_command(build_app()))))
