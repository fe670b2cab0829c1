"""The README's example and the tutorial do what they show. CONTRIBUTING.md has the rules."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

BLOCK = re.compile(r"^```(?P<kind>\w+)\n(?P<body>.*?)^```$", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\d+(?:\.\d+)?")
RENEW = bool(os.environ.get("DOVETAIL_RENEW_DOCS"))


class Reader:
    """Follows a page's blocks in an empty folder, as in one shell."""

    def __init__(self, folder, tolerance):
        self.folder = folder
        own_folder = re.escape(f"{folder.resolve()}/")
        self.tolerance = tolerance
        self.shell_lines = [
            "unset JAX_PLATFORMS",
            # Has JAX name a file without its folder, whose length would move the ends of lines.
            f"export JAX_HLO_SOURCE_FILE_CANONICALIZATION_REGEX={shlex.quote(own_folder)}",
            'dovetail() { "$DOVETAIL_COMMAND" "$@"; }',
            f'python() {{ {shlex.quote(sys.executable)} "$@"; }}',
        ]
        self.printed = ""

    def follow(self, page, first="", last=None):
        """Follows the blocks from the text `first` to the text `last`."""
        whole = page.read_text()
        start = whole.index(first)
        end = whole.index(last, start) if last else len(whole)
        renewed, count = BLOCK.subn(self.take, whole[start:end])
        assert count == whole[start:end].count("```") / 2 > 0
        if RENEW:
            page.write_text(whole[:start] + renewed + whole[end:])

    def take(self, block):
        actions = {"python": self.save, "diff": self.patch, "sh": self.run, "text": self.compare}
        body = actions[block["kind"]](block["body"]) or block["body"]
        return f"```{block['kind']}\n{body}```"

    def save(self, code):
        (self.folder / re.match(r"# (\w+\.py)\n", code)[1]).write_text(code)

    def patch(self, diff):
        _, name, _, *lines = diff.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != mark) for mark in "+-")
        file = self.folder / name.removeprefix("+++").strip()
        assert file.read_text().count(old) == 1
        file.write_text(file.read_text().replace(old, new))

    def run(self, commands):
        for command in commands.splitlines():
            script = ["bash", "-c", "\n".join([*self.shell_lines, command])]
            ended = subprocess.run(script, cwd=self.folder, capture_output=True, text=True)
            stated = re.search(r"# exits with (\d+)", command)
            assert ended.returncode == (int(stated[1]) if stated else 0), command + ended.stderr
            if command.startswith("export "):
                self.shell_lines.append(command)
            self.printed = ended.stdout

    def compare(self, shown):
        paragraphs = self.printed.split("\n\n")[: len(shown.split("\n\n"))]
        printed = "\n\n".join(paragraphs).rstrip() + "\n"
        if not RENEW:
            assert NUMBER.sub("#", shown).split() == NUMBER.sub("#", printed).split(), printed
            for old, new in zip(NUMBER.findall(shown), NUMBER.findall(printed), strict=True):
                assert float(old) == pytest.approx(float(new), rel=self.tolerance), printed
        return printed


def test_the_readme_shows_a_real_answer(root, tmp_path):
    Reader(tmp_path, tolerance=0).follow(root / "README.md", "To see it work", "\n## ")


def test_the_tutorial_does_what_it_shows(root, tmp_path):
    Reader(tmp_path, tolerance=0.1).follow(root / "docs/tutorial.md")
    assert "train.py" in (tmp_path / "report.html").read_text()


def test_the_page_on_tuning_shows_real_searches(root, tmp_path):
    reader = Reader(tmp_path, tolerance=0.1)
    reader.shell_lines.append(f'python() {{ {shlex.quote(sys.executable)} "$@" --cache=cache; }}')
    reader.follow(root / "docs/tuning.md")
    assert "<svg" in (tmp_path / "tune.html").read_text()


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_somewhere(root):
    pages = [*root.glob("*.md"), *root.glob("docs/*.md"), *root.glob("examples/*.md")]
    broken = [
        f"{page.relative_to(root)}: {link}"
        for page in pages
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
        if not leads_somewhere(page, link)
    ]
    assert not broken


def test_the_readme_links_to_every_page(root):
    linked = {Path(name) for name in re.findall(r"\]\(([^)#]+)", prose(root / "README.md"))}
    assert {page.relative_to(root) for page in root.glob("docs/*.md")} <= linked
