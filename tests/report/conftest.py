import shutil

import pytest

from driftgraph.report.page.result import report_html

COMMANDS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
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
            browser.new_page().close()
        except api.Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip("this Playwright is too new for this Firefox: see pyproject.toml")
        yield browser


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report, or a page's text. Afterwards: it loaded, raised and asked nothing."""
    file, pages, events = tmp_path / "report.html", [], []

    def open_report(result, **device):
        pages.append(page := browser.new_page(**device))
        page.set_default_timeout(10_000)
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", lambda error: events.append(error))
        page.on("console", lambda message: events.append(message.text))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        file.write_text(result if isinstance(result, str) else report_html(result.findings), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_report
    pages[0].close()
    assert [event for event in events if not str(event).startswith("data:") and event != file.as_uri()] == []
