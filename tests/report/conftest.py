import shutil
from contextlib import ExitStack

import pytest

from driftgraph.report.page.result import report_html

COMMANDS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
LAPTOP = {"width": 1280, "height": 720}
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module", params=list(COMMANDS))
def browser(request):
    if not (path := next(filter(None, map(shutil.which, COMMANDS[request.param])), None)):
        pytest.skip(f"{request.param} is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        if request.param == "chromium":
            browser = playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-component-update"])
        else:
            browser = playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        try:
            browser.new_page(viewport=LAPTOP)
        except api.Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip("this Playwright is too new for this Firefox: see pyproject.toml")
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for each device, since opening one takes longer than most tests.

    A test that starts with the Tab key needs a `fresh` one: Firefox does not reset the focus for a new page.
    """
    tabs = {frozenset(): browser.contexts[0].pages[0]}

    def of_device(viewport=LAPTOP, fresh=False, **device):
        if (key := frozenset(device.items())) not in tabs or fresh:
            tabs[key] = browser.new_page(viewport=viewport, **device)
        page = tabs[key]
        page.set_default_timeout(10_000)
        page.set_viewport_size(viewport)
        if browser.browser_type.name == "chromium":  # a stock Firefox cannot be made to emulate print
            page.emulate_media(media="null")
        return page

    return of_device


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a result's report, or a page's text. Afterwards: it loaded, raised and asked nothing."""
    file, events = tmp_path / "report.html", []
    listeners = {
        "request": lambda request: events.append(request.url),
        "pageerror": lambda error: events.append(error),
        "console": lambda message: events.append(message.text),
        "dialog": lambda dialog: (events.append(dialog.message), dialog.dismiss()),
    }

    def open_report(result, **device):
        page = tab(**device)
        for event, listener in listeners.items():
            page.on(event, listener)
            stack.callback(page.remove_listener, event, listener)
        stack.callback(page.goto, "about:blank")  # first, so that late events are still heard
        file.write_text(result if isinstance(result, str) else report_html(result.findings), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    with ExitStack() as stack:
        yield open_report
    own = (file.as_uri(), "about:blank")
    assert [event for event in events if not str(event).startswith("data:") and event not in own] == []
