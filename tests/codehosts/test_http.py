import time

import pytest

from foreshock._http import HttpError, Sender
from support.code_hosts import Service

LIMITED = {"message": "You have exceeded a secondary rate limit"}


@pytest.mark.parametrize(
    ("method", "faults", "pauses", "failure"),
    [
        ("GET", [(502, {}), (None, {})], [1, 2], None),
        ("GET", [(500, {})] * 3, [1, 2], "answered 500"),
        ("POST", [(502, {})], [], "answered 502"),
        ("POST", [(None, {})], [], "broke off"),
        ("POST", [(429, {}, {"Retry-After": "7"})], [7], None),
        ("POST", [(503, {}, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"})], [0], None),
        ("POST", [(429, {}, {"Retry-After": "3600"})], [], "answered 429"),
        ("POST", [(403, LIMITED)], [60], None),
        ("POST", [(429, LIMITED)], [60], None),
        ("GET", [(429, {}, {"RateLimit-Reset": str(int(time.time()) + 86_400)})], [], "answered 429"),
        ("GET", [(403, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) - 5)})], [1], None),
        ("GET", [(403, {"message": "Forbidden"})], [], "Forbidden"),
        ("GET", [(302, {}, {"Location": "/elsewhere"})], [], "answered 302"),
    ],
)
def test_only_what_is_safe_and_may_help_is_sent_again(method, faults, pauses, failure):
    slept = []
    with Service() as service, Sender("Chat", sleep=slept.append, most_pause_seconds=60) as sender:
        service.faults += faults
        if failure:
            with pytest.raises(HttpError, match=failure):
                sender.send(method, service.url)
        else:
            assert sender.send(method, service.url).status_code == 200
    assert (slept, len(service.requests)) == (pauses, len(pauses) + 1)


def test_errors_hold_no_secret():
    with Service() as service, Sender("Chat", secrets=["hunter2"]) as sender:
        service.faults.append((404, "no /hooks/T0/xyz for hunter2"))
        with pytest.raises(HttpError, match=r"no /\*\*\* for \*\*\*"):
            sender.send("POST", f"{service.url}/hooks/T0/xyz")
        with Sender("Chat", headers={"Authorization": "hunter2\nx"}) as broken, pytest.raises(HttpError) as raised:
            broken.send("GET", service.url)
    assert "hunter2" not in str(raised.value)
