"""The manual's pages and their fenced blocks, each of which a test runs or loads.

| Block | Is |
|---|---|
| `sh`, `console` | Run in a copy of the demo, with the page's last `foreshock.yml` above it |
| `python` | Executed there, or under Airflow if it imports that |
| `yaml`, `json`, `ini`, `toml` | Loaded as the file that its first line names, as in `# foreshock.yml` |

A `console` block's output must be as shown, where `...` stands for any lines. A comment on the line above a block
may say `exits: 1` (of its last command) and `after: the rename`, parted by `;`. For a block that cannot be run,
it says `tested by: PATH` or `PATH::TEST`, or else `not run: REASON`.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

REPO = Path(__file__).resolve().parents[2]
PAGES = sorted([*REPO.glob("*.md"), *REPO.glob("docs/**/*.md")])


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str
    notes: dict

    def __str__(self):
        return f"{self.page.relative_to(REPO)}:{self.line}"

    @property
    def file(self):
        named = re.match(r"# (\S+\.\w+)\n", self.text)
        return named[1] if named else ".mcp.json" if '"mcpServers"' in self.text else None

    @property
    def kind(self):
        if excuse := {"tested by", "not run"} & set(self.notes):
            return excuse.pop()
        if self.language in ("sh", "console"):
            return "shell"
        if self.language == "python":
            return "dag" if "airflow" in self.text else "python"
        return "file" if self.file else None


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def _blocks_of(page):
    lines = ["", *page.read_text(encoding="utf-8").splitlines()]
    for token in tokens(page):
        if token.type == "fence":
            comment = re.fullmatch(r"\s*<!-- (.*) -->", lines[token.map[0]])
            notes = dict(note.split(": ", 1) for note in comment[1].split("; ")) if comment else {}
            yield Block(page, token.map[0] + 1, token.info, token.content, notes)


BLOCKS = [block for page in PAGES for block in _blocks_of(page)]


def blocks(kind):
    return [block for block in BLOCKS if block.kind == kind]
