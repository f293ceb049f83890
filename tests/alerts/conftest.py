import os

import pytest

from foreshock._alerts import origin
from support import alert_services


@pytest.fixture
def slack():
    with alert_services.serving(alert_services.Slack()) as service:
        yield service


@pytest.fixture
def jira():
    with alert_services.serving(alert_services.Jira()) as service:
        yield service


@pytest.fixture(autouse=True)
def only_stand_ins(monkeypatch, slack, jira):
    for name in list(os.environ):
        if name.startswith(("FORESHOCK_", "GITHUB_", "CI_")) or name in (*origin._NUMBERS, *origin._IN_CI[1:]):
            monkeypatch.delenv(name)
    for name, value in alert_services.variables(slack, jira).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("foreshock._alerts.slack.SECONDS_BETWEEN_POSTS", 0)
