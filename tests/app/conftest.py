import os

import pytest

from tests.app.launching import LAPTOP, chromium, chromium_path


@pytest.fixture(scope="session")
def browser():
    if not chromium_path():
        (pytest.fail if os.environ.get("KCSXL_REQUIRE_CHROMIUM") else pytest.skip)("chromium is not on the PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def window():
    """A window that is served from this process, at `address`. What it asks the spreadsheet to open is in `shown`."""
    import waitress

    from kcsxl.app import server
    from kcsxl.app.files import private_folder
    from kcsxl.app.window import Window

    shown = []
    with private_folder() as folder:
        served = Window(folder, lambda path: shown.append(path) or True)
        running, served.address = server.started(served, server.listening(0))
        served.shown = shown
        yield served
        served.stop_all()
        running.task_dispatcher.shutdown()
        running.trigger.pull_trigger(lambda: waitress.wasyncore.close_all(running._map))


@pytest.fixture
def page(browser, window):
    """A tab at the start page. Any error in a script, and any request that leaves the window, fails the test."""
    faults = []
    with browser.new_context(viewport=LAPTOP, permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(15_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(window.address) or faults.append(request.url))
        context.on("response", lambda response: response.status < 500 or faults.append(response.url))
        tab = context.new_page()
        tab.goto(window.address)
        yield tab
    assert [fault for fault in faults if not str(fault).endswith("favicon.ico")] == []
