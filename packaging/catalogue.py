"""Bring each translation in kcsxl/locale up to date with all that kcsxl says: python packaging/catalogue.py"""

import ast
import io
from collections.abc import Iterator
from pathlib import Path

import jinja2
from babel import Locale
from babel.messages import Catalog, pofile

SOURCE = Path(__file__).parents[1] / "kcsxl"
HEADER = r"""# Translated by a language model.
msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=1; plural=0;\n"

"""
SPEAKERS = {"_", "plural", "Message", "KcsxlError", "InputError", "NoSolutionError", "OutputError", "LockedError"}
SPEAKERS |= {"UnclearError", "Term"}


def calls() -> Iterator[tuple[str, str, ast.Call]]:
    """Each call whose positional text is a template, with its file and the name called."""
    for path in sorted(SOURCE.rglob("*.py"), key=Path.as_posix):
        found = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)]
        for call in sorted(found, key=lambda call: (call.lineno, call.col_offset)):
            if isinstance(call.func, ast.Name) and call.func.id in SPEAKERS:
                yield path.relative_to(SOURCE).as_posix(), call.func.id, call


def texts_in_code() -> Iterator[tuple[str, str, list[str]]]:
    for file, name, call in calls():
        yield (
            file,
            name,
            [text.value for text in call.args if isinstance(text, ast.Constant) and isinstance(text.value, str)],
        )


def texts_in_pages() -> Iterator[tuple[str, str, list[str]]]:
    """The same for the window's templates."""
    for path in sorted(SOURCE.rglob("*.html"), key=Path.as_posix):
        for call in jinja2.Environment().parse(path.read_text("utf-8")).find_all(jinja2.nodes.Call):
            if isinstance(call.node, jinja2.nodes.Name) and call.node.name in SPEAKERS:
                texts = [text.value for text in call.args if isinstance(text, jinja2.nodes.Const)]
                yield path.relative_to(SOURCE).as_posix(), call.node.name, texts


def extract() -> Catalog:
    """Babel's own extractor takes one text from a call, and a message has a cause and its remedies."""
    catalogue = Catalog(project="kcsxl", fuzzy=False)
    for file, name, texts in (*texts_in_code(), *texts_in_pages()):
        for message in [tuple(texts)] if name == "plural" else texts:
            # Options are written {--name}, which gettext's checks of Python's own formats would refuse.
            catalogue.add(message, locations=[(file, None)]).flags.clear()
    return catalogue


def updated(path: Path) -> bytes:
    """New messages are left empty, and those that are gone are dropped."""
    with path.open("rb") as file:
        known, catalogue, text = pofile.read_po(file), extract(), io.BytesIO()
    catalogue.locale = Locale(path.stem)
    for message in filter(lambda message: message.id, catalogue):
        old = known.get(message.id)
        message.string = old.string if old else ("",) if message.pluralizable else ""
    pofile.write_po(text, catalogue, width=0, omit_header=True)
    return HEADER.encode() + text.getvalue()


if __name__ == "__main__":
    for translation in (SOURCE / "locale").glob("*.po"):
        translation.write_bytes(updated(translation))
