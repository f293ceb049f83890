"""Stand-ins for Slack and Jira Cloud on loopback. They refuse what the real services refuse."""

import base64
import json
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SLACK_TOKEN, JIRA_TOKEN, WEBHOOK = "xoxb-not-a-real-token", "jira-not-a-real-token", "T01/B02/notarealwebhook"
EMAIL = "foreshock@example.com"


class RefusalError(Exception):
    def __init__(self, status, body, headers=None):
        self.reply = status, body, headers or {}


def _length(text):
    return len(text.encode("utf-16-le")) // 2


class Service:
    def __init__(self):
        self.requests, self.url = [], ""
        self.faults = {}
        """For the end of a method and path, what its next requests get instead: a reply, or seconds of silence."""
        self._lock = threading.Lock()

    def reply(self, method, path, headers, body):
        with self._lock:
            self.requests.append((method, path))
            fault = next(
                (each.pop(0) for end, each in self.faults.items() if f"{method} {path}".endswith(end) and each), None
            )
            if fault is None:
                try:
                    return self.answer(method, path, headers, body)
                except RefusalError as refusal:
                    return refusal.reply
        if isinstance(fault, tuple):
            return fault
        time.sleep(fault)
        return 504, "", {}


class Slack(Service):
    def __init__(self):
        super().__init__()
        self.channels = {"#data": "C0000DATA", "#finance": "C0FINANCE"}
        self.messages, self.seconds_between_posts = [], 0

    def answer(self, method, path, headers, body):
        if path.startswith("/services/"):
            if not path.startswith(f"/services/{WEBHOOK}"):
                return 404, "no_service", {}
            if error := self._fault_in(body):
                return 400, error, {}
            self._keep(body, path)
            return 200, "ok", {}
        channel = self.channels.get(body.get("channel"), body.get("channel"))
        error = self._fault_in(body)
        if channel not in self.channels.values():
            error = "channel_not_found"
        if headers.get("Authorization") != f"Bearer {SLACK_TOKEN}":
            error = "invalid_auth"
        if (method, path) != ("POST", "/api/chat.postMessage"):
            error = "unknown_method"
        return 200, {"ok": False, "error": error} if error else {"ok": True, **self._keep(body, channel)}, {}

    def _keep(self, body, channel):
        if any(
            each["channel"] == channel and time.time() - each["at"] < self.seconds_between_posts
            for each in self.messages
        ):
            raise RefusalError(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "30"})
        where = {"channel": channel, "ts": f"1700000000.{len(self.messages):06}"}
        self.messages.append(body | where | {"at": time.time()})
        return where

    @staticmethod
    def _fault_in(body):
        blocks = body.get("blocks", [])
        if not body.get("text") and not blocks:
            return "no_text"
        if len(json.dumps(blocks)) > 13_000 or _length(body.get("text", "")) > 40_000:
            return "msg_blocks_too_long"
        limits = {"header": 150, "section": 3000}
        sized = (
            1 <= _length(each["text"]["text"]) <= limits[each["type"]] for each in blocks if each["type"] != "context"
        )
        return "" if len(blocks) <= 50 and all(sized) else "invalid_blocks"


class Jira(Service):
    def __init__(self):
        super().__init__()
        self.issues, self.projects = {}, {"DATA", "FIN"}
        self.index = None
        """The issues as a search that lags still sees them."""
        self.transitions = [("21", "Start", "indeterminate"), ("31", "Finish", "done"), ("41", "Reject", "done")]

    def answer(self, method, path, headers, body):
        if headers.get("Authorization") != f"Basic {base64.b64encode(f'{EMAIL}:{JIRA_TOKEN}'.encode()).decode()}":
            refused = {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}
            if path.endswith("/search/jql"):
                return 200, {"issues": [], "isLast": True}, refused
            return 404 if "/issue/" in path else 401, "Client must be authenticated to access this resource.", refused
        match method, path.partition("?")[0].removeprefix("/rest/api/3/").split("/"):
            case _, ["search"]:
                return 410, {"errorMessages": ["The requested API has been removed."]}, {}
            case "POST", ["search", "jql"]:
                return 200, self._search(body), {}
            case "GET", ["myself"]:
                return 200, {"emailAddress": EMAIL}, {}
            case "POST", ["issue"]:
                return 201, self._create(body["fields"]), {}
            case _, ["issue", key, *rest] if key in self.issues:
                return self._on_issue(self.issues[key], method, rest, body)
        return 404, {"errorMessages": ["Issue does not exist or you do not have permission to see it."]}, {}

    def _on_issue(self, issue, method, rest, body):
        steps = {key: {"name": name, "statusCategory": {"key": kind}} for key, name, kind in self.transitions}
        match method, rest:
            case "GET", []:
                return 200, {"fields": {name: issue[name] for name in ("labels", "status")}}, {}
            case "GET", ["transitions"]:
                return (
                    200,
                    {"transitions": [{"id": key, "name": to["name"], "to": to} for key, to in steps.items()]},
                    {},
                )
            case "POST", ["transitions"]:
                issue["status"] = steps[body["transition"]["id"]]
            case "POST", ["comment"]:
                _require(_is_document(body["body"]), "comment")
                issue["comments"].append(body["body"])
                return 201, {"id": "1"}, {}
            case "PUT", []:
                for edit in body["update"]["labels"]:
                    issue["labels"] = sorted({*issue["labels"], edit.get("add")} - {edit.get("remove"), None})
        return 204, "", {}

    def _create(self, fields):
        _require(fields["project"]["key"] in self.projects, "project")
        _require(fields["issuetype"]["name"] in ("Task", "Bug"), "issuetype")
        _require(0 < _length(fields["summary"]) <= 255 and "\n" not in fields["summary"], "summary")
        _require(_is_document(fields["description"]), "description")
        _require(all(re.fullmatch(r"\S{1,255}", label) for label in fields["labels"]), "labels")
        key = f"{fields['project']['key']}-{len(self.issues) + 1}"
        self.issues[key] = fields | {"comments": [], "status": {"name": "To Do", "statusCategory": {"key": "new"}}}
        return {"id": str(len(self.issues)), "key": key}

    def _search(self, body):
        """One issue a page, since Jira may give fewer than were asked for. Only ids, unless fields are named."""
        asked = re.match(r'labels in \(("[\w-]+"(?:, "[\w-]+")*)\)', body["jql"])
        _require(asked, "jql")
        index = self.issues if self.index is None else self.index
        keys = [key for key, issue in index.items() if {*issue["labels"]} & {*json.loads(f"[{asked[1]}]")}]
        at, fields = int(body.get("nextPageToken", 0)), body.get("fields")
        issues = [
            {"id": key} | ({"key": key, "fields": {name: index[key][name] for name in fields}} if fields else {})
            for key in keys[at : at + 1]
        ]
        return {"issues": issues} | ({"nextPageToken": str(at + 1)} if at + 1 < len(keys) else {"isLast": True})


def _require(is_valid, field):
    if not is_valid:
        raise RefusalError(400, {"errorMessages": [], "errors": {field: f"valid {field} is required"}})


def _is_document(document):
    holds = {"doc": ("paragraph", "bulletList"), "bulletList": ("listItem",), "listItem": ("paragraph",)}

    def is_valid(node):
        if node["type"] == "text":
            return bool(node["text"])
        allowed = holds.get(node["type"], ("text",))
        return node["content"] and all(each["type"] in allowed and is_valid(each) for each in node["content"])

    is_adf = isinstance(document, dict) and (document.get("type"), document.get("version")) == ("doc", 1)
    return is_adf and len(json.dumps(document)) <= 32_767 and is_valid(document)


@contextmanager
def serving(service):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body, headers = service.reply(self.command, self.path, self.headers, json.loads(sent or "{}"))
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # A client that gave up.
    service.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield service
    finally:
        server.shutdown()
        server.server_close()


def variables(slack, jira):
    return {
        "FORESHOCK_SLACK_URL": f"{slack.url}/api",
        "FORESHOCK_SLACK_TOKEN": SLACK_TOKEN,
        "FORESHOCK_JIRA_URL": jira.url,
        "FORESHOCK_JIRA_EMAIL": EMAIL,
        "FORESHOCK_JIRA_TOKEN": JIRA_TOKEN,
    }


SETTINGS = """
alerts:
  slack: {channel: "#data"}
  jira: {project: DATA}
owners:
  Finance: {slack: "#finance", jira: FIN}
"""
