"""Filling in the templates. Everything that goes into one is escaped, so users' text stays text."""

from pathlib import Path
from typing import Any

import bottle
import jinja2

from kcsxl.app import controls, job_form
from kcsxl.examples import ABOUT
from kcsxl.messages import _, language, plural
from kcsxl.options import OPTIONS
from kcsxl.reading.sources.file_format import MAX_FILE_BYTES
from kcsxl.result.refresh.role_edits import ROLES
from kcsxl.version import __version__

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    _=_,
    plural=plural,
    language=language,
    controls=controls,
    job_form=job_form,
    EXAMPLES=ABOUT,
    OPTIONS=OPTIONS,
    ROLES=ROLES,
    MAX_FILE_BYTES=MAX_FILE_BYTES,
    VERSION=__version__,
)


def page(name: str, **values: Any) -> str:
    """Return a page for the present request. Its links start from `root`, which holds the token."""
    here = bottle.request.path.removeprefix("/")
    return _TEMPLATES.get_template(f"{name}.html").render(root=bottle.request.script_name, here=here, **values)
