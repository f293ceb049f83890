"""From the engine's own findings to stand-ins for Slack and Jira."""

import json
import shutil
import subprocess
import sys
import time
from copy import deepcopy

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from foreshock._alerts import ledger
from foreshock._alerts.checks import tell_of_check
from foreshock._alerts.credentials import Credentials
from foreshock._alerts.delivery import Courier
from foreshock._alerts.runs import all_breaks, as_it_stands, broken_in_production
from foreshock._alerts.telling import tell
from foreshock._cli.alerts import alerts
from foreshock._config import read_config
from foreshock._impact import compare
from foreshock._policy.assessment import assess
from foreshock._store import Environment, open_store
from hook.test_decision import RENAMED, Shop
from support.alert_services import JIRA_TOKEN, SETTINGS, SLACK_TOKEN, WEBHOOK
from support.estates import estate, model, source, world

WHOLE, WITHOUT_STATUS, BARE = "id, status, amount", "id, amount", "id"
READERS = (
    model("revenue", "select id from orders where status = 1", owner="finance"),
    model("payouts", "select amount from orders", owner="Finance"),
    model("funnel", "select status from orders", owner="growth"),
)


def nodes(selected, readers):
    return source("raw", WHOLE), model("orders", f"select {selected} from raw"), *readers


@pytest.fixture
def root(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    (tmp_path / "foreshock.yml").write_text(SETTINGS)
    return tmp_path


@pytest.fixture
def check(root, monkeypatch):
    def run(selected, readers=READERS[:1], *, pr="7", before=WHOLE, accepted=None, new_store=False, dry_run=False):
        monkeypatch.setenv("FORESHOCK_PULL_REQUEST", pr)
        if new_store:
            shutil.rmtree(root / ".foreshock", ignore_errors=True)
        after = estate(*nodes(selected, readers))
        outcome = compare(world(*nodes(before, readers)), after)
        facts = after, outcome.report(), assess(outcome), accepted or {}
        return "\n".join(tell_of_check(root, read_config(root), *facts, dry_run=dry_run))

    return run


def in_production(root, selected):
    """As a sensor sees it: the consumer's own faults, and no change."""
    store, live = open_store(root), world(*nodes(selected, READERS[:1]))
    seen = compare(world(*nodes(WHOLE, READERS[:1])), live.estate).report().affected_nodes
    broken = [replace(each, evidence=live.faults(each.id), via=[]) for each in seen if each.verdict == "breaks"]
    store.update_breaks(Environment.named(), broken, [] if broken else ["revenue"], "run")
    look = lambda _: [as_it_stands(broken_in_production(store), "Broken now.", {"revenue"})]  # noqa: E731
    return tell(store, read_config(root), look, Credentials())


def command(root, *arguments):
    result = CliRunner().invoke(alerts, ["--project-dir", str(root), "--json", *arguments], catch_exceptions=False)
    return json.loads(result.output)["alerts"]


def titles(slack):
    return [message["text"] for message in slack.messages]


def states(jira):
    return [(len(each["comments"]), each["status"]["name"]) for each in jira.issues.values()]


def test_each_owner_gets_one_message_and_one_ticket_for_all_their_breaks(check, slack, jira):
    for _ in range(2):
        check(BARE, READERS)
    assert [(each["channel"], each["text"]) for each in slack.messages] == [
        ("C0000DATA", "Break: dbt model funnel (drop orders.status)"),
        ("C0FINANCE", "Break: 2 consumers (2 changes)"),
    ]
    assert list(jira.issues) == ["DATA-1", "FIN-2"]
    assert "`status` in WHERE would no longer exist in orders (revenue.sql:1)" in json.dumps(jira.issues["FIN-2"])


def test_a_break_is_the_same_on_another_line_as_a_rename_and_in_production(check, root, slack, jira):
    check(WITHOUT_STATUS)
    check("id, amount, status as state", [model("revenue", "select id\nfrom orders\norder by status", owner="finance")])
    check(WITHOUT_STATUS, pr="8")
    in_production(root, WITHOUT_STATUS)
    assert (len(slack.messages), len(jira.issues)) == (1, 1)


@pytest.mark.parametrize("has_baseline", [False, True])
@pytest.mark.parametrize(
    ("rule", "sql"),
    [("fail", "select * from dev.stg"), (None, "select * from dev.stg union all select * from dev.raw")],
)
def test_a_rename_in_a_model_that_appends_is_one_break_to_hook_check_and_sensor(rule, sql, has_baseline):
    shop = Shop({"stg": "append_new_columns", "mart": rule or "table"}, mart=sql)
    (shop.recorded() if has_baseline else shop).run(stg=RENAMED)

    def project(staging):
        stg = model("stg", staging, on_schema_change="append_new_columns")
        mart = replace(model("mart", sql, on_schema_change=rule), id="model.shop.mart")
        return [replace(each, relation=("dev", each.name)) for each in (source("raw", WHOLE), stg, mart)]

    report = compare(world(*project(shop.deployed["stg"])), estate(*project(RENAMED))).report()
    broken = [each for each in report.affected_nodes if each.verdict == "breaks"]
    [by_hook], [by_check] = all_breaks(shop.decision.stops, shop.decision.changes), all_breaks(broken, report.changes)
    [by_sensor] = all_breaks(broken, [])
    assert by_hook.id == by_check.id == by_sensor.id


def test_each_mending_is_announced_once_and_the_last_closes_the_ticket(check, root, slack, jira):
    check(BARE, READERS[:2])
    check(WITHOUT_STATUS, READERS[:2])
    assert states(jira) == [(1, "To Do")]
    for _ in range(2):
        check(WHOLE, READERS[:2])
    assert titles(slack)[1:] == ["Mended: dbt model payouts", "Mended: dbt model revenue"]
    assert {each["thread_ts"] for each in slack.messages[1:]} == {slack.messages[0]["ts"]}
    assert (states(jira), command(root)) == ([(2, "Finish")], [])
    check(BARE, READERS[:2])
    assert (len(slack.messages), len(jira.issues)) == (4, 2)


@pytest.mark.parametrize("new_store", [False, True])
def test_only_the_last_pull_request_that_saw_a_break_can_mend_it(check, jira, new_store):
    for selected, pr in ((BARE, "7"), (BARE, "7"), (BARE, "8"), (WHOLE, "9"), (WHOLE, "7")):
        check(selected, pr=pr, new_store=new_store)
    assert states(jira) == [(0, "To Do")]
    for _ in range(2):
        check(WHOLE, pr="8", new_store=new_store)
    assert states(jira) == [(1, "Finish")]


def test_new_stores_find_every_ticket_of_a_pull_request(check, jira):
    for selected in (BARE, BARE, WHOLE):
        check(selected, READERS, new_store=True)
    assert states(jira) == [(1, "Finish"), (1, "Finish")]


def test_no_check_mends_what_production_has_and_production_mends_for_all(check, root, slack, jira):
    check(BARE)
    check(BARE, pr="8")
    in_production(root, BARE)
    check(WHOLE)
    assert len(slack.messages) == 1
    in_production(root, WHOLE)
    assert (titles(slack)[1:], states(jira)) == (["Mended: dbt model revenue"], [(1, "Finish")])


def test_a_break_that_has_only_left_the_diff_is_not_mended(check, monkeypatch, slack):
    check(BARE)
    check(BARE, before=BARE)
    check(WHOLE, readers=())  # An outside consumer that this check does not know.
    monkeypatch.setenv("CI", "true")
    check(BARE, READERS[2:], pr="")
    check(WHOLE, READERS[2:], pr="")
    assert [title.partition(":")[0] for title in titles(slack)] == ["Break", "Break"]


def test_an_accepted_break_is_told_with_its_reason(check, slack):
    check(BARE, accepted={"revenue": "moving to state, until 2027-03-01"})
    assert titles(slack)[0].startswith("Accepted break:")
    assert "Accepted: moving to state, until 2027-03-01" in json.dumps(slack.messages)


def test_risk_decides_who_hears_of_a_change_that_breaks_nothing(check, root, slack, jira):
    readers = [model("copy", "select * from orders", owner="finance")]
    check(f"{WHOLE}, 1 as more", readers)
    assert not slack.messages
    (root / "foreshock.yml").write_text(SETTINGS.replace('"#data"}', '"#data", risk: low}\n  verdict: reshaped'))
    check(f"{WHOLE}, 1 as more", readers)
    assert (titles(slack), jira.issues) == (["Change: dbt model copy (add orders.more)"], {})


def test_an_owner_without_a_route_is_named(check, root):
    (root / "foreshock.yml").write_text("alerts: {slack: {risk: high}}")
    assert "No Slack route for finance" in check(BARE)


def test_a_dry_run_prints_and_leaves_no_trace(check, root, slack, jira):
    printed = check(BARE, dry_run=True)
    assert "Would send to Slack #finance:\n  Break: dbt model revenue (drop orders.status)" in printed
    assert "Would send to Jira FIN:" in printed
    assert not (slack.requests or jira.requests or (root / ".foreshock").exists())


def test_webhooks_serve_without_a_token(check, monkeypatch, slack):
    monkeypatch.delenv("FORESHOCK_SLACK_TOKEN")
    monkeypatch.setenv("FORESHOCK_SLACK_WEBHOOK", f"{slack.url}/services/{WEBHOOK}")
    monkeypatch.setenv("FORESHOCK_SLACK_WEBHOOK_FINANCE", f"{slack.url}/services/{WEBHOOK}finance")
    for selected in (BARE, BARE, WHOLE):
        check(selected, READERS)
    assert [each["channel"].endswith("finance") for each in slack.messages] == [False, True] * 2
    assert titles(slack)[2:] == ["Mended: dbt model funnel", "Mended: 2 consumers"]


def test_posts_to_one_channel_keep_their_distance(check, root, monkeypatch, slack):
    check(WITHOUT_STATUS, READERS[:2])
    time.sleep(0.2)
    slack.seconds_between_posts = 0.2
    monkeypatch.setattr("foreshock._alerts.slack.SECONDS_BETWEEN_POSTS", 0.2)
    assert "Not sent" not in check("id, status", READERS[:2])
    assert len(slack.messages) == 3


@pytest.mark.parametrize("name", ["<!channel> @here <@U1> *x*\n```", "&<" * 900, "😀" * 900])
def test_users_text_stays_text_and_within_the_limits(check, slack, jira, name):
    reader = model("r", "select status from orders", owner="<!subteam^S1>")
    readers = [replace(reader, id=f"r{n}", name=f"{name}{n}") for n in range(60)]
    check(BARE, readers[:1], accepted={"r0": name})
    check(BARE, readers)
    assert (len(slack.messages), len(jira.issues)) == (2, 2)
    sent = json.dumps(slack.messages)
    assert not [each for each in ("<", ">", "@here", '"type": "mrkdwn"') if each in sent]
    assert "more." in slack.messages[1]["blocks"][-1]["text"]["text"]


@pytest.mark.parametrize(
    "fault",
    [
        (200, {"ok": False, "error": "not_in_channel"}, {}),
        (500, f"Bearer {SLACK_TOKEN} {JIRA_TOKEN}", {}),
        (200, "<html>Sign in</html>", {}),
        (200, {"ok": True}, {}),
        (302, "", {"Location": "/login"}),
    ],
)
def test_a_failure_is_reported_kept_without_secrets_and_sent_later(check, root, slack, jira, fault):
    slack.faults["postMessage"], jira.faults["/issue"] = [fault], [fault]
    printed = check(BARE)
    assert "Not sent to Slack #finance" in printed and "Not sent to Jira FIN" in printed
    assert [(row["state"], row["failures"]) for row in command(root, "--dry-run")] == [("pending", 1)] * 2
    kept = printed + (root / ".foreshock/store.db").read_bytes().decode(errors="ignore")
    assert SLACK_TOKEN not in kept and JIRA_TOKEN not in kept
    check(WHOLE, pr="another")
    assert (len(slack.messages), len(jira.issues)) == (1, 1)


def test_retry_after_is_waited_for_if_short_and_else_kept_to(check, root, slack):
    limited = {"ok": False, "error": "ratelimited"}
    slack.faults["postMessage"] = [(429, limited, {"Retry-After": "0"})]
    check(BARE)
    slack.faults["postMessage"] = [(429, limited, {"Retry-After": "600"})]
    assert "429" in check(WHOLE)
    assert [row["state"] for row in command(root)] == ["ending"]
    assert (len(slack.messages), len(slack.requests)) == (1, 3)


def test_an_outage_does_not_slow_every_run_and_the_command_does_not_wait(check, root, slack):
    slack.faults["postMessage"] = [(500, "", {})] * 2
    for _ in range(4):
        check(BARE)
    assert len(slack.requests) == 2
    assert {row["state"] for row in command(root)} == {"sent"}


def test_an_answer_that_comes_too_late_is_tried_again(check, root, monkeypatch, slack):
    slack.faults["postMessage"] = [1]
    with monkeypatch.context() as hasty:
        hasty.setattr("foreshock._alerts.line._REQUEST_SECONDS", 0.3)
        said = check(BARE)
    assert "Slack did not answer within 0.3 s" in said
    assert {row["state"] for row in command(root)} == {"sent"}


def test_a_service_that_hangs_does_not_silence_the_other(check, root, monkeypatch, slack, jira):
    with monkeypatch.context() as without:
        for name in ("FORESHOCK_SLACK_TOKEN", "FORESHOCK_JIRA_TOKEN"):
            without.delenv(name)
        assert "Not sent to Jira FIN: set FORESHOCK_JIRA_TOKEN" in check(BARE)
    jira.faults["jql"] = [5]
    lines = Courier(open_store(root), read_config(root), Credentials(), seconds=1).send()
    assert "Jira did not answer within 1 s" in lines[0]
    assert len(slack.messages) == 1


def test_a_break_that_was_mended_before_anyone_heard_stays_unsaid(check, root, slack):
    slack.faults["postMessage"] = [(500, "", {})]
    check(BARE)
    check(WHOLE)
    assert (slack.messages, command(root)) == ([], [])


def test_a_corrected_channel_gets_what_was_pending(check, root, slack):
    (root / "foreshock.yml").write_text(SETTINGS.replace("#finance", "#fnance"))
    assert "channel_not_found" in check(BARE)
    (root / "foreshock.yml").write_text(SETTINGS)
    command(root)
    assert [each["channel"] for each in slack.messages] == ["C0FINANCE"]


def test_a_mending_that_fails_halfway_is_commented_once(check, root, jira):
    check(BARE)
    jira.faults["PUT /rest/api/3/issue/FIN-1"] = [(400, "", {})]
    check(WHOLE)
    assert states(jira) == [(1, "To Do")]
    command(root)
    assert states(jira) == [(1, "Finish")]


def test_a_ticket_that_cannot_close_or_is_gone_leaves_nothing_pending(check, root, jira):
    check(BARE, READERS)
    del jira.issues["DATA-1"], jira.transitions[1:]
    assert "the ticket stays open" in check(WHOLE, READERS)
    assert (states(jira), command(root)) == ([(1, "To Do")], [])


def test_a_search_that_lags_does_not_hide_a_break_that_is_back(check, jira):
    check(BARE)
    jira.index = deepcopy(jira.issues)
    check(WHOLE)
    check(BARE, pr="8")
    assert states(jira) == [(1, "Finish"), (0, "To Do")]


def test_a_ticket_whose_answer_was_lost_is_not_made_again_while_the_search_lags(check, root, monkeypatch, jira):
    answer, jira.index = jira.answer, {}

    def lost(method, path, *request):
        reply = answer(method, path, *request)
        return (504, "", {}) if path.endswith("/issue") else reply

    monkeypatch.setattr(jira, "answer", lost)
    for _ in range(2):
        check(BARE)
    jira.index = None
    ledger.edit(open_store(root), lambda all: [setattr(each, "not_before", 0) for each in all.values()])
    assert ([row["state"] for row in command(root)], list(jira.issues)) == (["sent", "sent"], ["FIN-1"])


def test_a_wrong_jira_site_or_login_is_named_though_there_is_nothing_to_send(check, monkeypatch, jira):
    jira.faults["jql"] = [(404, "<html>Dead link</html>", {})]
    assert "Data Center is not supported" in check(WHOLE)
    monkeypatch.setenv("FORESHOCK_JIRA_TOKEN", "an-old-one")
    assert "Jira refused the login" in check(WHOLE)


@pytest.mark.parametrize("fault", [(200, {"ok": False, "error": "is_archived"}, {}), (410, "channel_is_archived", {})])
def test_a_break_waits_out_an_archived_channel_but_its_mending_does_not(check, root, slack, fault):
    slack.faults["postMessage"] = [fault, None, fault]
    assert "Not sent to Slack" in check(BARE)
    check(BARE)
    assert "the channel is archived" in check(WHOLE)
    assert (len(slack.messages), command(root, "--dry-run")) == (1, [])


def test_a_closed_pull_requests_break_can_be_withdrawn(check, root, slack, jira):
    check(BARE)
    (root / "foreshock.yml").write_text(SETTINGS.replace("DATA}", "DATA, done: reject}"))
    assert command(root, "--withdraw", "revenue") == []
    assert (titles(slack)[1], states(jira)) == ("Withdrawn: dbt model revenue", [(1, "Reject")])


def test_an_abandoned_pull_request_does_not_silence_a_later_break(check, root, monkeypatch, slack):
    check(BARE)
    monkeypatch.setattr("foreshock._alerts.sightings.today", lambda: int(time.time() // 86400) + 31)
    in_production(root, BARE)
    assert len(slack.messages) == 2


def test_what_a_killed_sender_held_is_sent_once_its_hold_is_over(check, root, slack):
    slack.faults["postMessage"] = [(500, "", {})]
    check(BARE)
    for until, sent in ((time.time() + 60, 0), (time.time() - 1, 1)):
        ledger.edit(open_store(root), lambda all, at=until: [setattr(each, "held_until", at) for each in all.values()])
        command(root)
        assert len(slack.messages) == sent


def test_a_damaged_store_is_reported_and_nothing_is_sent(check, root, slack):
    (root / ".foreshock").mkdir()
    (root / ".foreshock/store.db").write_text("not a database, " * 100)
    assert check(BARE).startswith("Alerts were not sent: The store")
    assert not slack.messages


def test_parallel_processes_send_one_message_and_one_ticket(root, slack, jira):
    script = (
        f"import sys; sys.path[:0] = {sys.path}; from pathlib import Path; from {__name__} import *; "
        f"print(flush=True); sys.stdin.read(); in_production(Path({str(root)!r}), BARE)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    senders = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    for each in senders:
        each.stdout.readline()
    for each in senders:
        each.stdin.close()
    assert [each.wait(60) for each in senders] == [0] * 3
    assert (len(slack.messages), len(jira.issues)) == (1, 1)
    for each in senders:
        each.stdout.close()
