"""The manual's examples run as they are written, its commands exist, and its links lead somewhere.

A page's examples run in order in one folder, which starts as a copy of examples/data. Those in
Python start with `>>>`, and those for the shell with `$`; what follows is their standard output,
in which `...` stands for anything.
"""

import doctest
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"])
FENCED = re.compile(r"^```\w*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks_of(page):
    return FENCED.findall(page.read_text(encoding="utf-8"))


def prose_of(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(b.startswith((">>>", "$ ")) for b in blocks_of(page))],
    ids=lambda page: page.name,
)
def test_examples(page, program, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program).absolute().parent), prepend=os.pathsep)
    shutil.copytree(ROOT / "examples/data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks_of(page):
        if block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
        elif block.startswith("$ "):
            for example in re.split(r"(?m)^\$ ", block)[1:]:
                command, _, expected = example.partition("\n")
                shell = ["bash", "-o", "pipefail", "-c", command]
                output = subprocess.check_output(shell, input="", encoding="utf-8")
                assert doctest.OutputChecker().check_output(expected, output, FLAGS), (
                    f"$ {command}\n{output}"
                )


@each_page
def test_the_commands_and_flags_in_blocks_exist(page, cli):
    """This covers the commands that need a user's own files, and so cannot be run."""
    pattern = r"(?m)(?:^|\$ |\| |-n \d+ )markova ((?:hmm |speech |mrf )?[a-z_-]+)([^#|\n]*)"
    for command, arguments in re.findall(pattern, "\n".join(blocks_of(page))):
        known = re.findall(r"--[\w-]+", cli(*command.split(), "--help"))
        assert set(re.findall(r"--[\w-]+", arguments)) <= set(known), command + arguments


@each_page
def test_links(page):
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


@pytest.mark.parametrize("name", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(name):
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    assert not pages - set(links_of(ROOT / name))
