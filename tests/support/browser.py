"""Real Chromium, the one on PATH, with pages that fail a test on any console error."""

from contextlib import contextmanager

from support.programs import require_module, require_program

LAPTOP = {"width": 1366, "height": 768}
READY = "[data-ready=true]"
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    """Keep it no longer than a module: meanwhile Playwright's event loop forbids `asyncio.run` in this thread."""
    require_module("playwright")
    program = require_program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser


@contextmanager
def watched_page(browser, *, offline=False, counts=lambda source: True, **options):
    """A page in a context of its own, to which `options` go. `offline` cuts the network, and forbids trying it.

    A test that provokes errors checks `page.errors` and clears it. `counts` picks errors by their URL or stack.
    """
    errors, requests = [], []

    def note(text, source):
        if counts(source):
            errors.append(f"{text} ({source})")

    with browser.new_context(**{"viewport": LAPTOP, "offline": offline, **options}) as context:
        context.set_default_timeout(20_000)
        context.on("console", lambda message: message.type == "error" and note(message.text, message.location["url"]))
        context.on("weberror", lambda event: note(event.error.message, event.error.stack or ""))
        context.on("request", lambda request: request.is_navigation_request() or requests.append(request.url))
        page = context.new_page()
        page.errors = errors
        yield page
        page.evaluate("0")  # Events that are under way arrive first.
    assert not errors, "The console has errors:\n" + "\n".join(errors)
    if offline:
        sent = [url for url in requests if not url.startswith(("data:", "blob:"))]
        assert not sent, f"The offline page asked for {sent}"
