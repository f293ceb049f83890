"""Jira Cloud. A ticket's labels name its open breaks and their witnesses, so it is found without any store."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from foreshock._alerts.credentials import JIRA_EMAIL, JIRA_TOKEN, JIRA_URL, Credentials
from foreshock._alerts.ledger import Ledger, Notice, count_open, sent_with
from foreshock._alerts.letters import Letter, cut, letter_for
from foreshock._alerts.line import Line
from foreshock._alerts.sightings import LAPSE_DAYS
from foreshock._cache import digest
from foreshock._config.alerts import JiraRoute
from foreshock._http import HttpError
from foreshock.errors import ForeshockError

_BREAK, _WITNESS = "foreshock-break-", "foreshock-seen-"
_SUMMARY = 255
_MOST_ITEMS = 50
_MOST_CHARACTERS = 30_000  # A description or a comment stops at 32,767.
_LABELS_PER_SEARCH = 100
_SEARCH_LAG_SECONDS = 60
_REFUSED_LOGINS = ("AUTHENTICATED_FAILED", "AUTHENTICATION_DENIED")


class Jira:
    def __init__(self, credentials: Credentials, route: JiraRoute, seconds: float) -> None:
        site = credentials.get(JIRA_URL).rstrip("/")
        self._api = f"{site if '://' in site else f'https://{site}'}/rest/api/3"
        self._login = f"Basic {credentials.jira_login}"
        self._route, self._line = route, Line("Jira", seconds)

    def deliver(self, bundle: Sequence[Notice], ledger: Ledger) -> str:
        """Notes each step on the notices, so that a later try repeats none. Gives what was done, if anyone hears."""
        if bundle[0].sent_as is None:
            return self._open(bundle)
        try:
            return self._close(bundle, ledger) if bundle[0].ending else self._label(bundle)
        except HttpError as error:
            if error.status != 404:
                raise
        self._ask("GET", "myself")  # A bad login gets 404 too. Past this, the ticket was deleted.
        for notice in bundle:
            notice.labelled = notice.witnesses
        return ""

    def seen_by(self, witness: str) -> dict[str, str]:
        """The ids of the breaks on the tickets that carry this witness, each with its ticket's key."""
        return self._tickets([_witness_label(witness)])

    def _open(self, bundle: Sequence[Notice]) -> str:
        known = self._tickets([_BREAK + notice.about.id for notice in bundle])
        # The search lags, and may still show a break on the ticket where it was just mended.
        labels = {key: self._labels_now(key) for key in {known.get(each.about.id) for each in bundle} if key}
        for notice in bundle:
            key = known.get(notice.about.id)
            notice.sent_as = key if key and _BREAK + notice.about.id in labels[key] else None
        new, old = [each for each in bundle if not each.sent_as], [each for each in bundle if each.sent_as]
        done = self._create(new) if new else f"{', '.join(sorted({str(each.sent_as) for each in old}))} has it already"
        for key in {each.sent_as for each in old}:
            self._label([each for each in old if each.sent_as == key])
        return done

    def _labels_now(self, key: str) -> list[str]:
        try:
            return list(self._ask("GET", f"issue/{key}", params={"fields": "labels"})["fields"]["labels"])
        except HttpError as error:
            if error.status != 404:
                raise
        return []

    def _create(self, bundle: Sequence[Notice]) -> str:
        letter = letter_for(bundle)
        fields = {
            "project": {"key": bundle[0].address},
            "issuetype": {"name": self._route.issue_type},
            "summary": cut(letter.title, _SUMMARY),
            "description": letter.laid_out(_document, _MOST_ITEMS, _MOST_CHARACTERS),
            "labels": ["foreshock", *(_BREAK + each.about.id for each in bundle), *_witness_labels(bundle)],
        }
        try:
            key = str(self._ask("POST", "issue", json={"fields": fields})["key"])
        except HttpError as error:
            if error.may_have_arrived and error.status != 500:  # The next try must be able to find the ticket.
                error.retry_after = _SEARCH_LAG_SECONDS
            raise
        for notice in bundle:
            notice.sent_as, notice.labelled = key, notice.witnesses
        return f"{key} {letter.title}"

    def _label(self, bundle: Sequence[Notice]) -> str:
        self._edit_labels(str(bundle[0].sent_as), "add", _witness_labels(bundle))
        for notice in bundle:
            notice.labelled = notice.witnesses
        return ""

    def _close(self, bundle: Sequence[Notice], ledger: Ledger) -> str:
        first, key = bundle[0], str(bundle[0].sent_as)
        fields = self._ask("GET", f"issue/{key}", params={"fields": "labels,status"})["fields"]
        labels = set(fields["labels"])
        witnesses = {label for label in labels if label.startswith(_WITNESS)}
        ours = {_witness_label(name) for each in sent_with(first, ledger) for name in each.labelled}
        if witnesses - ours and not first.is_proven:  # One with another store still sees it.
            self._edit_labels(key, "remove", () if count_open(first, ledger) else ours & labels)
            return ""
        if not (ended := [each for each in bundle if _BREAK + each.about.id in labels]):
            return ""
        gone = {_BREAK + each.about.id for each in ended}
        left = sum(label.startswith(_BREAK) for label in labels - gone)
        letter = letter_for(ended, left)
        if not first.is_commented:
            titled = Letter("", f"{letter.title}. {letter.opening}", letter.items)
            body = titled.laid_out(_document, _MOST_ITEMS, _MOST_CHARACTERS)
            self._ask("POST", f"issue/{key}/comment", json={"body": body})
            for notice in bundle:
                notice.is_commented = True
        # Before the transition, since a closed ticket may not be editable.
        self._edit_labels(key, "remove", gone if left else gone | witnesses)
        remark = "" if left or _is_done(fields["status"]) else self._transition(key)
        return f"{key} {letter.title}{remark}"

    def _transition(self, key: str) -> str:
        """A workflow may not allow it. The comment is what counts."""
        wanted = (self._route.done or "").lower()
        try:
            for each in self._ask("GET", f"issue/{key}/transitions")["transitions"]:
                if wanted in (each["name"].lower(), each["to"]["name"].lower()) if wanted else _is_done(each["to"]):
                    self._send("POST", f"issue/{key}/transitions", {"transition": {"id": each["id"]}})
                    return ""
        except HttpError as error:
            return f" (the ticket stays open: {error})"
        return " (the ticket stays open: no transition fits; set alerts.jira.done)"

    def _tickets(self, labels: Sequence[str]) -> dict[str, str]:
        """By break id. The oldest ticket wins, so that all senders agree."""
        found: dict[str, str] = {}
        for start in range(0, len(labels), _LABELS_PER_SEARCH):
            for issue in self._search(labels[start : start + _LABELS_PER_SEARCH]):
                for label in (each for each in issue["fields"]["labels"] if each.startswith(_BREAK)):
                    found.setdefault(label.removeprefix(_BREAK), issue["key"])
        return found

    def _search(self, labels: Sequence[str]) -> Iterator[dict[str, Any]]:
        listed = ", ".join(f'"{label}"' for label in labels)
        jql = f"labels in ({listed}) AND (statusCategory != Done OR updated >= -{LAPSE_DAYS}d) ORDER BY created ASC"
        query = {"jql": jql, "fields": ["labels"], "maxResults": 100}
        while True:
            page = self._page(query)
            yield from page["issues"]
            if not page.get("nextPageToken") or not page["issues"]:
                return
            query["nextPageToken"] = page["nextPageToken"]

    def _page(self, query: dict[str, Any]) -> dict[str, Any]:
        """A search comes before all else, so this is where a wrong site or login shows."""
        try:
            reply = self._line.send("POST", f"{self._api}/search/jql", self._login, json=query, repeatable=True)
        except HttpError as error:
            if error.status not in (302, 404, 405):
                raise
            advice = f"{JIRA_URL} must be the address of a Jira Cloud site. Data Center is not supported."
            raise ForeshockError(f"Jira answered {error.status}. {advice}") from None
        # With a bad login Jira searches as nobody, and finds nothing.
        if reply.headers.get("x-seraph-loginreason") in _REFUSED_LOGINS:
            raise ForeshockError(f"Jira refused the login. Check {JIRA_EMAIL}, and whether {JIRA_TOKEN} has expired.")
        return self._line.read(reply)

    def _edit_labels(self, key: str, verb: str, labels: Collection[str]) -> None:
        if labels:
            self._send("PUT", f"issue/{key}", {"update": {"labels": [{verb: label} for label in sorted(labels)]}})

    def _ask(self, method: str, path: str, **request: Any) -> dict[str, Any]:
        return self._line.ask(method, f"{self._api}/{path}", self._login, **request)

    def _send(self, method: str, path: str, body: object) -> None:
        self._line.send(method, f"{self._api}/{path}", self._login, json=body)


def _witness_label(witness: str) -> str:
    return _WITNESS + digest(witness)[:10]


def _witness_labels(notices: Iterable[Notice]) -> list[str]:
    return sorted({_witness_label(name) for notice in notices for name in notice.witnesses})


def _is_done(status: dict[str, Any]) -> bool:
    return bool(status.get("statusCategory", {}).get("key") == "done")


def _document(letter: Letter) -> dict[str, Any]:
    """In the Atlassian Document Format, whose text nodes hold no markup and may not be empty."""
    content = [_paragraph(_text(letter.opening))] if letter.opening else []
    items = [
        [_paragraph(_text(heading, {"type": "strong"})), *(_paragraph(_text(line)) for line in lines)]
        for heading, *lines in letter.items
    ]
    content.append({"type": "bulletList", "content": [{"type": "listItem", "content": item} for item in items]})
    if letter.link:
        content.append(_paragraph(_text("See the run", {"type": "link", "attrs": {"href": letter.link}})))
    return {"type": "doc", "version": 1, "content": content}


def _paragraph(text: dict[str, Any]) -> dict[str, Any]:
    return {"type": "paragraph", "content": [text]}


def _text(text: str, *marks: dict[str, Any]) -> dict[str, Any]:
    return {"type": "text", "text": text} | ({"marks": list(marks)} if marks else {})
