"""The manual: its commands run, its links lead somewhere, and its table of options is the program's."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [PROJECT / "README.md", DOCS / "ja.md", *sorted((DOCS / "guide").glob("*.md"))], ids=lambda page: page.stem
)
def test_the_commands_of_a_page_run_and_write_the_files_that_it_names(cli, page):
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text("utf-8")))
    lines = [line for line in blocks.splitlines() if re.match(r"kcsxl (?!app)", line)]
    for line in lines:
        cli(*shlex.split(line, comments=True)[1:])
        assert all(Path(name).exists() for name in re.findall(r"\S+\.xlsx", line))
    assert lines


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_link_leads_to_a_file_and_to_its_heading(page):
    def exists(link):
        name, _hash, anchor = link.partition("#")
        path = page.parent / name if name else page
        if not (anchor and path.exists()):
            return path.exists()
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
        return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    assert [link for link in re.findall(r"\]\(([^)\s]+)\)", page.read_text("utf-8")) if not exists(link)] == []


def test_the_table_of_options_is_current():
    writer = runpy.run_path(str(DOCS / "write_options.py"))
    assert writer["updated_page"]() == writer["PAGE"].read_text("utf-8"), "Run python docs/write_options.py"
