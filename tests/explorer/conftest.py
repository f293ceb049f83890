import pytest

from support.browser import chromium, watched_page
from support.demo import built_demo, serving


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A `DbtProject` that all tests share. To change it, take `copy_project(demo)`."""
    return built_demo(tmp_path_factory)


@pytest.fixture(scope="session")
def demo_url(demo):
    with serving(demo.root) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """Fails the test on any console error that is left in `page.errors`."""
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture
def offline_page(browser):
    """As `page`, with the network off. Any request but for the file itself fails the test."""
    with watched_page(browser, offline=True) as opened:
        yield opened
