"""`make lint` holds NOTICES.txt to the bundle. These hold it to the lock file, and to the page."""

import json
import re
from html import unescape

from foreshock._explorer.page import page
from support.manual import REPO

EXPLORER = REPO / "shared/foreshock/_explorer"
NOTICES = (EXPLORER / "bundle/NOTICES.txt").read_text(encoding="utf-8")


def test_each_package_with_code_has_its_version_and_copyright():
    locked = json.loads((EXPLORER / "web/package-lock.json").read_text())["packages"]
    shipped = {path.rpartition("node_modules/")[2]: each for path, each in locked.items() if not each.get("dev")}
    with_code = {name: each for name, each in shipped.items() if not re.match(r"$|@types/|csstype$", name)}
    entries = dict(entry.split("\n", 1) for entry in re.split(r"(?m)^={80}\n", NOTICES)[1:])
    assert set(entries) == {f"{name} {each['version']} ({each['license']})" for name, each in with_code.items()}
    assert all("Copyright" in text for text in entries.values())


def test_the_page_carries_the_notices():
    assert NOTICES in unescape(page({"mode": "offline"}, "shop"))
