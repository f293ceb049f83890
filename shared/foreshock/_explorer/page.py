"""The HTML around the bundle. It loads nothing, so it works under any URL prefix and from a file."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path

from foreshock.errors import ForeshockError


def page(boot: Mapping[str, object], title: str) -> str:
    """`boot` tells the script where its answers come from."""
    script = re.sub(r"<(?=/script|!--)", r"\\x3C", _bundled("explorer.js"), flags=re.IGNORECASE)
    script = script.replace("\0", r"\x00")  # HTML would change it, and with it the checksum.
    style = re.sub(r"</(?=style)", r"<\\/", _bundled("explorer.css"), flags=re.IGNORECASE)
    data = json.dumps(boot).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_policy(script, boot.get("mode") == "live")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title><link rel="icon" href="data:,">
<style>{style}</style></head>
<body><div id="root"></div><noscript>Foreshock's lineage page needs JavaScript.</noscript>
<template id="notices">{escape(_bundled("NOTICES.txt"), quote=False)}</template>
<script type="application/json" id="boot">{data}</script>
<script>{script}</script></body></html>
"""


def _policy(script: str, is_live: bool) -> str:
    """Only this very script may run."""
    checksum = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{checksum}'; style-src 'unsafe-inline'; img-src data:; "
        f"connect-src '{'self' if is_live else 'none'}'; base-uri 'none'; form-action 'none'"
    )


def _bundled(name: str) -> str:
    path = Path(os.environ.get("_FORESHOCK_EXPLORER_BUNDLE") or Path(__file__).with_name("bundle")) / name
    try:
        return path.read_text("utf-8")
    except OSError as error:
        advice = "Install Foreshock again, or in a checkout run `npm run build` in _explorer/web."
        raise ForeshockError(f"Cannot read the page's file {path}: {error.strerror}. {advice}") from None
