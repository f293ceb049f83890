"""Stand-ins for GitHub's and GitLab's APIs, on loopback. Each holds one pull request, number 7."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

TOKEN = "s3cret-token"
HEAD = "a" * 40


class Service:
    """`faults` are replies to give first, as (status, body, headers). A status of None hangs up."""

    def __init__(self):
        self.requests, self.faults = [], []
        service = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
                url = urlsplit(self.path)
                service.requests.append((self.command, url.path))
                service.query, service.headers = dict(parse_qsl(url.query)), self.headers
                reply = service.faults.pop(0) if service.faults else service.reply(self.command, url.path, body)
                status, content, headers = (*reply, {})[:3]
                if status:
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(json.dumps(content).encode())

            do_GET = do_POST = do_PUT = do_PATCH = answer

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reply(self, method, path, body):
        return 200, {}


class _CodeHost(Service):
    def __init__(self):
        super().__init__()
        self.comments, self.reviewers, self.teams = [], [], {}
        self.users = ["author", "analyst", "steward", "bot"]
        self.head, self.draft, self.read_only = HEAD, False, False

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET" and "graphql" not in request[1]]

    def reply(self, method, path, body):
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if self.read_only and method != "GET" and "graphql" not in path:
            return 403, {"message": "Resource not accessible by integration"}
        for route, answer in self.routes(body).items():
            if found := re.fullmatch(route, f"{method} {path}"):
                return answer(*map(unquote, found.groups()))
        return 404, {"message": "Not Found"}

    def page(self, items):
        size, number = min(int(self.query.get("per_page", 20)), 100), int(self.query.get("page", 1))
        more = {"Link": f'<{self.url}/next?page={number + 1}>; rel="next"'} if len(items) > size * number else {}
        return 200, items[size * (number - 1) : size * number], more

    def edit(self, number, body):
        self.comments[int(number)]["body"] = body["body"]
        return 200, self.comments[int(number)]


class GitHub(_CodeHost):
    """As GitHub Enterprise Server, whose API is under /api/v3. `login` is whose the token is."""

    def __init__(self):
        super().__init__()
        self.login, self.reviews, self.events = "github-actions[bot]", [], []
        self.private, self.hidden_members = False, []

    def environment(self, folder):
        (folder / "event.json").write_text(json.dumps({"pull_request": self.pull()}))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": f"{self.url}/api/v3",
            "GITHUB_GRAPHQL_URL": f"{self.url}/api/graphql",
            "GITHUB_REPOSITORY": "Org/shop",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
            "GITHUB_OUTPUT": str(folder / "outputs"),
            "RUNNER_TEMP": str(folder),
        }

    def say(self, user, text):
        self.comments.append({"id": len(self.comments), "body": text, "user": {"login": user or self.login}})
        return 201, self.comments[-1]

    def approve(self, user, state="APPROVED"):
        association = "MEMBER" if user in self.users and user not in self.hidden_members else "NONE"
        self.reviews.append({"user": {"login": user}, "state": state, "author_association": association})
        self.reviewers = [name for name in self.reviewers if name != user]

    def pull(self):
        return {
            "number": 7,
            "user": {"login": "author"},
            "draft": self.draft,
            "base": {"ref": "main", "sha": "b" * 40, "repo": {"private": self.private}},
            "head": {"ref": "change", "sha": self.head},
            "requested_reviewers": [{"login": name} for name in self.reviewers if name in self.users],
            "requested_teams": [{"slug": name} for name in self.reviewers if name in self.teams],
        }

    def routes(self, body):
        repository, denied = "/api/v3/repos/Org/shop", (403, {"message": "Resource not accessible by integration"})
        return {
            "GET /api/v3/user": lambda: denied if "[bot]" in self.login else (200, {"login": self.login}),
            "POST /api/graphql": lambda: (200, {"data": {"viewer": {"login": self.login}}}),
            f"GET {repository}/pulls/7": lambda: (200, self.pull()),
            f"GET {repository}/collaborators/([^/]+)/permission": lambda user: (
                (200, {"permission": "write" if user in self.users else "read"})
            ),
            f"GET {repository}/pulls/7/reviews": lambda: self.page(self.reviews),
            f"GET {repository}/issues/7/events": lambda: self.page([{"event": "labeled"}, *self.events]),
            f"GET {repository}/issues/7/comments": lambda: self.page(self.comments),
            f"POST {repository}/issues/7/comments": lambda: self.say(None, body["body"]),
            rf"PATCH {repository}/issues/comments/(\d+)": lambda number: self.edit(number, body),
            f"POST {repository}/pulls/7/requested_reviewers": lambda: self._request(**body),
            "GET /api/v3/orgs/org/teams/([^/]+)": lambda team: (200 if team in self.teams else 404, {"slug": team}),
            "GET /api/v3/orgs/org/teams/([^/]+)/memberships/(.+)": lambda team, user: (
                (200, {"state": "active"}) if user in self.teams.get(team, ()) else (404, {})
            ),
        }

    def _request(self, reviewers=(), team_reviewers=()):
        if "author" in reviewers:
            return 422, {"message": "Review cannot be requested from pull request author."}
        if set(reviewers) - set(self.users) or set(team_reviewers) - set(self.teams):
            return 422, {"message": "Reviews may only be requested from collaborators."}
        self.reviewers += [*reviewers, *team_reviewers]
        self.events += [{"event": "review_requested", "requested_reviewer": {"login": name}} for name in reviewers]
        self.events += [{"event": "review_requested", "requested_team": {"slug": name}} for name in team_reviewers]
        return 201, self.pull()


class GitLab(_CodeHost):
    def __init__(self):
        super().__init__()
        self.approved, self.most_reviewers = [], 100

    def environment(self, folder):
        return {
            "GITLAB_CI": "true",
            "CI_API_V4_URL": f"{self.url}/api/v4",
            "CI_MERGE_REQUEST_PROJECT_ID": "3",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": "b" * 40,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
            "CI_COMMIT_SHA": self.head,
        }

    def say(self, user, text, system=False):
        note = {"id": len(self.comments), "body": text, "author": self._user(user or "bot"), "system": system}
        self.comments.append(note)
        return 201, note

    def approve(self, user):
        self.approved.append(user)

    def routes(self, body):
        merge, named = "/api/v4/projects/3/merge_requests/7", self.query.get("username", "").lower()
        return {
            "GET /api/v4/user": lambda: (200, self._user("bot")),
            "GET /api/v4/users": lambda: self.page([self._user(name) for name in self.users if name == named]),
            f"GET {merge}": self._merge,
            f"PUT {merge}": lambda: self._set_reviewers(body["reviewer_ids"]),
            f"GET {merge}/approvals": lambda: (200, {"approved_by": [{"user": self._user(n)} for n in self.approved]}),
            f"GET {merge}/notes": lambda: self.page(self.comments[:: 1 if self.query.get("sort") == "asc" else -1]),
            f"POST {merge}/notes": lambda: self.say(None, body["body"]),
            rf"PUT {merge}/notes/(\d+)": lambda number: self.edit(number, body),
            "GET /api/v4/groups/([^/]+)/members": lambda group: (
                self.page(list(map(self._user, self._members(group)))) if self._members(group) else (404, {})
            ),
            r"GET /api/v4/groups/([^/]+)/members/all/(\d+)": lambda group, number: (
                (200, self._user(name)) if (name := self.users[int(number)]) in self._members(group) else (404, {})
            ),
        }

    def _members(self, group):
        return self.teams.get(group.removeprefix("org/"), ())

    def _user(self, name):
        return {"id": self.users.index(name), "username": name, "state": "active"}

    def _merge(self):
        reviewers = list(map(self._user, self.reviewers))
        return 200, {"author": self._user("author"), "sha": self.head, "draft": self.draft, "reviewers": reviewers}

    def _set_reviewers(self, ids):
        before, self.reviewers = self.reviewers, [self.users[number] for number in ids][: self.most_reviewers]
        for name in set(self.reviewers) - set(before):
            self.say(None, f"requested review from @{name}", system=True)
        return self._merge()
