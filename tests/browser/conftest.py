"""One Chromium for all tests. A warning or an error on its console fails a test."""
import pytest
import web_profiles
from browser import Page, start_chromium
from web_server import serving


@pytest.fixture(scope="session")
def driver():
    chromium = start_chromium()
    yield chromium
    chromium.quit()


@pytest.fixture
def serve(stacktop):
    yield from serving(stacktop)


# It asks for the servers so that they outlast it: a page must not lose its server.
@pytest.fixture
def page(driver, serve):
    shown = Page(driver)
    shown.set_screen()
    yield shown
    driver.get("about:blank")
    assert shown.console() == []


@pytest.fixture
def shop(tmp_path):
    return web_profiles.shop(tmp_path / "shop.pb.gz")


@pytest.fixture
def served(page, serve):
    """Opens the page of a server that has these arguments."""
    return lambda *args, at="": page.open(serve(*args).url + at)


@pytest.fixture
def saved(page, stacktop):
    """Opens the one-file report that these arguments give."""
    def open_report(*args):
        stacktop("-html", "-output=report.html", *args)
        return page.open((stacktop.folder / "report.html").as_uri())
    return open_report


@pytest.fixture(params=["served", "saved"])
def either(request):
    return request.getfixturevalue(request.param)
