import pytest

from foreshock import _codehosts as codehosts
from foreshock._codehosts.reporting import Reporter
from foreshock.errors import ForeshockError
from support.code_hosts import TOKEN, GitHub, GitLab

MARKER = "<!-- foreshock:shop -->"
only_github = pytest.mark.parametrize("host", [GitHub], indirect=True)
only_gitlab = pytest.mark.parametrize("host", [GitLab], indirect=True)


@pytest.fixture(params=[GitHub, GitLab])
def host(request):
    with request.param() as host:
        yield host


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def job(host, tmp_path, warnings):
    """Each call is a new run of the job."""
    env, pulls = host.environment(tmp_path), []

    def start(token=TOKEN):
        pulls.append(codehosts.current_pull_request({**env, codehosts.TOKEN: token}))
        return Reporter(pulls[-1], warnings.append)

    yield start
    for pull in pulls:
        pull.api.close()


def publish(reporter, text="Report", reviewers=()):
    reporter.publish(f"{MARKER}\n{text}\n", reviewers)
    return reporter


def test_only_our_own_comment_is_kept_up_to_date_on_whatever_page(host, job, warnings):
    host.say("analyst", f"{MARKER}\nA copy")
    host.say(None, "<!-- foreshock:shop2 -->\nAnother project's")
    for _ in range(120):
        host.say("author", "Chatter")
    before = [comment["body"] for comment in host.comments]
    assert [publish(job(), text).comment for text in ("One", "One", "Two")] == ["created", "unchanged", "updated"]
    assert [comment["body"] for comment in host.comments] == [*before, f"{MARKER}\nTwo\n"]
    assert (len(host.writes), warnings) == (2, [])


@only_github
def test_a_users_token_finds_its_own_comment(host, job):
    host.say(None, f"{MARKER}\nThe workflow's")
    host.login = "bot"
    assert [publish(job(), text).comment for text in ("One", "Two")] == ["created", "updated"]
    assert "The workflow's" in host.comments[0]["body"]


def test_nobody_is_asked_twice_and_a_stranger_holds_nobody_up(host, job, warnings):
    host.teams["finance"] = ["steward", "author"]
    host.reviewers.append("bot")
    wanted = ["@Author", "@stranger", "@Analyst", "@org/finance", "@other/finance"]
    assert publish(job(), reviewers=wanted).requested == ["@Analyst", "@org/finance"]
    assert host.reviewers == ["bot", "analyst", "finance" if isinstance(host, GitHub) else "steward"]
    assert [warning.split()[0] for warning in warnings] == ["@stranger", "@other/finance"]
    host.reviewers.clear()
    assert (publish(job(), reviewers=wanted).requested, host.reviewers) == ([], [])


def test_neither_a_draft_nor_an_approver_is_asked(host, job):
    host.draft = True
    assert publish(job(), reviewers=["@analyst"]).requested == []
    host.draft = False
    host.approve("steward")
    assert publish(job(), reviewers=["@analyst", "@steward"]).requested == ["@analyst"]


@only_gitlab
def test_a_plan_with_one_reviewer_keeps_the_first(host, job, warnings):
    host.most_reviewers, host.reviewers = 1, ["steward"]
    assert (publish(job(), reviewers=["@analyst"]).requested, host.reviewers) == ([], ["steward"])
    assert "only one reviewer" in warnings[0]


def test_an_approval_counts_for_the_approvers_teams(host, job, warnings):
    host.teams |= {"finance": ["steward"], "growth": ["author", "analyst"]}
    host.approve("steward")
    host.approve("author")
    assert (approvers := job().approvers()) == ["@steward"]
    assert job().teams_of(approvers, ["@org/finance", "@org/growth", "@analyst"]) == ["@org/finance"]
    assert warnings == []


@only_github
def test_a_later_review_replaces_an_approval_but_a_comment_does_not(host, job, warnings):
    for user, later in {"analyst": "COMMENTED", "steward": "CHANGES_REQUESTED", "bot": "DISMISSED"}.items():
        host.approve(user)
        host.approve(user, later)
    assert job().approvers() == ["@analyst"]
    assert job().teams_of(["@analyst"], ["@org/hidden"]) == []
    assert "cannot see teams" in warnings[0]


@only_github
def test_a_passer_by_cannot_approve_in_a_public_repository(host, job, tmp_path):
    host.hidden_members = ["steward"]
    for user in ("analyst", "reader", "steward"):
        host.approve(user)
    assert job().approvers() == ["@analyst", "@steward"]
    host.private = True
    host.environment(tmp_path)
    assert job().approvers() == ["@analyst", "@reader", "@steward"]


@only_github
def test_a_forks_token_leaves_the_report_in_the_summary(host, job, warnings, tmp_path):
    host.read_only = True
    assert publish(job(), reviewers=["@analyst"]).comment is None
    assert "Report" in (tmp_path / "summary.md").read_text()
    assert len(warnings) == len(host.writes) == 1
    assert "pull-requests: write" in warnings[0]


@pytest.mark.parametrize(("token", "words"), [("", "FORESHOCK_COMMENT_TOKEN is not set"), ("wrong", "answered 401")])
def test_a_bad_token_is_a_warning(job, warnings, token, words):
    assert (job(token).approvers(), publish(job(token)).comment) == ([], None)
    assert [words in warning for warning in warnings] == [True, True]


def test_a_rate_limit_is_waited_out_and_a_strange_answer_is_a_warning(host, job, warnings):
    host.faults.append((429, {}, {"Retry-After": "0"}))
    assert publish(job()).comment == "created"
    host.faults.append((200, "<html>Sign in</html>"))
    assert publish(job()).comment is None
    assert len(warnings) == 1


def test_a_slow_job_does_not_overwrite_a_newer_commits_report(host, job):
    host.head = "c" * 40
    assert (publish(job(), reviewers=["@analyst"]).comment, host.writes) == ("outdated", [])


def test_a_check_that_could_not_run_withdraws_the_old_verdict(host, job):
    job().withdraw(MARKER)
    assert host.comments == []
    publish(job(), "Passed")
    job().withdraw(MARKER)
    assert ["could not check" in comment["body"] for comment in host.comments] == [True]


@pytest.mark.parametrize("env", [{}, {"GITHUB_ACTIONS": "true"}, {"GITLAB_CI": "true"}])
def test_a_job_with_no_pull_request_is_told_so(env):
    with pytest.raises(ForeshockError, match=r"GitLab CI|pull_request|merge_request_event"):
        codehosts.current_pull_request(env)
