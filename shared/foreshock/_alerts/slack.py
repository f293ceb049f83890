"""Slack, by a bot's token or by incoming webhooks."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from typing import Any

from foreshock._alerts.credentials import SLACK_TOKEN, SLACK_URL, Credentials
from foreshock._alerts.ledger import Ledger, Notice, count_open
from foreshock._alerts.letters import Letter, cut, letter_for
from foreshock._alerts.line import Line
from foreshock.errors import ForeshockError

SECONDS_BETWEEN_POSTS = 1.0
_MOST_ITEMS = 20
_MOST_CHARACTERS = 11_000  # Blocks of about 13,000 have been refused, whatever the documented limit.
_HEADER, _SECTION = 150, 3000
_EVERYONE = re.compile(r"@(?=(?:channel|here|everyone)\b)", re.IGNORECASE)
_ADVICE = {
    "not_in_channel": "Invite the app to the channel.",
    "channel_not_found": "Check the channel's name, and invite the app if it is private.",
    "is_archived": "Name another channel in foreshock.yml.",
    **dict.fromkeys(("invalid_auth", "token_expired", "token_revoked", "account_inactive"), f"Check {SLACK_TOKEN}."),
    "missing_scope": "Give the app the scope chat:write.",
}


class Slack:
    def __init__(self, credentials: Credentials, seconds: float) -> None:
        self._credentials, self._line = credentials, Line("Slack", seconds)
        self._posted_at: dict[str, float] = {}

    def deliver(self, bundle: Sequence[Notice], ledger: Ledger) -> str:
        """Notes on each notice what it was sent as, and gives what was done."""
        first = bundle[0]
        letter = letter_for(bundle, count_open(first, ledger))
        try:
            sent_as = self._send(first, letter.laid_out(_message, _MOST_ITEMS, _MOST_CHARACTERS))
        except ForeshockError as error:
            if not (first.ending and "is_archived" in str(error)):  # A webhook says channel_is_archived.
                raise
            return f"the channel is archived, so this is dropped: {letter.title}"
        for notice in bundle:
            notice.sent_as = notice.sent_as if notice.ending else sent_as
        return letter.title

    def _send(self, notice: Notice, message: dict[str, Any]) -> str:
        if notice.sent_as and self._credentials.get(SLACK_TOKEN):
            channel, _, thread = notice.sent_as.partition("/")
            return self._post(notice.address, message | {"channel": channel, "thread_ts": thread})
        if webhook := self._credentials.webhook(notice.address):
            return self._post_to_webhook(webhook, message)
        return self._post(notice.address, message | {"channel": channel_name(notice.address)})

    def _post(self, address: str, message: dict[str, Any]) -> str:
        self._take_turn(address)
        url = f"{(self._credentials.get(SLACK_URL) or 'https://slack.com/api').rstrip('/')}/chat.postMessage"
        answer = self._line.ask("POST", url, f"Bearer {self._credentials.get(SLACK_TOKEN)}", json=message)
        self._posted_at[address] = time.monotonic()
        if not answer.get("ok"):
            error = str(answer.get("error"))
            raise ForeshockError(f"Slack answered {error}. {_ADVICE.get(error, '')}".strip())
        return f"{answer['channel']}/{answer['ts']}"

    def _post_to_webhook(self, webhook: str, message: dict[str, Any]) -> str:
        self._take_turn(webhook)
        answer = self._line.send("POST", webhook, json=message)
        self._posted_at[webhook] = time.monotonic()
        if answer.text.strip().lower().startswith(("<!doctype", "<html")):
            raise ForeshockError("What answered is a web page, not a Slack webhook. Check its URL.")
        return ""

    def _take_turn(self, place: str) -> None:
        if place in self._posted_at:
            self._line.pause(max(0.0, self._posted_at[place] + SECONDS_BETWEEN_POSTS - time.monotonic()))


def channel_name(address: str) -> str:
    """
    >>> channel_name("finance"), channel_name("C012AB3CD")
    ('#finance', 'C012AB3CD')
    """
    return address if re.fullmatch(r"[CGDU][A-Z0-9]{8,}", address) else f"#{address}"


def _message(letter: Letter) -> dict[str, Any]:
    """Users' text goes only into `plain_text`, where Slack reads no markup and no mention."""
    sections = [[letter.opening], *letter.items] if letter.opening else letter.items
    blocks: list[dict[str, Any]] = [{"type": "header", "text": _plain([letter.title], _HEADER)}]
    blocks += ({"type": "section", "text": _plain(lines, _SECTION)} for lines in sections)
    if letter.link:
        link = {"type": "mrkdwn", "text": f"<{_escaped(letter.link)}|See the run>", "verbatim": True}
        blocks.append({"type": "context", "elements": [link]})
    options = {"mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
    return {"text": _plain([letter.title], _SECTION)["text"], "blocks": blocks, **options}


def _plain(lines: Sequence[str], most: int) -> dict[str, Any]:
    """Cuts before escaping, so that no entity is cut in two."""
    width = most
    while len((text := "\n".join(_escaped(cut(line, width)) for line in lines)).encode("utf-16-le")) > 2 * most:
        width = width * 9 // 10
    return {"type": "plain_text", "text": text, "emoji": False}


def _escaped(text: str) -> str:
    return _EVERYONE.sub("@\u200b", text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))
