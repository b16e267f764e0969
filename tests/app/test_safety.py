"""Who may reach the window, what it serves, and how it starts and ends."""

import http.client
import json
import multiprocessing
import os
import socket
import stat
from urllib.parse import urlencode, urlsplit

import pytest

from kcsxl.app.visitors import SECONDS_AFTER_CLOSING, SECONDS_OF_SILENCE, Visitors
from tests.app.launching import launched

TABLE = b"x,y,label\n1,2,a\n2,1,b\n3,3,a\n"


def ask(address, page="", body=None, **headers):
    """Return the status and the text of the answer, as sent."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=30)
    connection.request("GET" if body is None else "POST", parts.path + page, body, headers)
    answer = connection.getresponse()
    return answer.status, answer.read().decode(errors="replace")


def upload(address, name, contents):
    return json.loads(ask(address, f"upload?{urlencode({'name': name})}", contents)[1])["next"]


def test_only_its_own_token_host_and_origin_are_let_in(window):
    parts = urlsplit(window.address)
    own = f"http://{parts.netloc}"
    assert (parts.hostname, ask(window.address)[0], ask(window.address, Origin=own)[0]) == ("127.0.0.1", 200, 200)
    refused = [
        ask(f"{own}/"),
        ask(f"{own}/{'x' * 32}/"),
        ask(f"{own}/static/window.css"),
        ask(window.address, Host=f"elsewhere.example:{parts.port}"),
        ask(window.address, "quit", b"", Origin="http://elsewhere.example"),
        ask(window.address, "quit", b"", Origin="null"),
    ]
    assert [status for status, _text in refused] == [403] * 6


@pytest.mark.parametrize("page", ["static/..%2Fserver.py", "static/../server.py", "file/0", "run/0/output", "table/-1"])
def test_it_serves_no_file_that_was_not_opened(window, page):
    status, text = ask(window.address, page)
    assert (status in (403, 404), "import" in text) == (True, False)


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(window):
    assert ask(window.address, "upload?name=big.csv", b"", **{"Content-Length": str(2**31)})[0] == 413
    assert window.drafts == []


def test_an_uploaded_name_cannot_leave_the_private_folder(window):
    upload(window.address, "..\\../../CON.csv", TABLE)
    path = window.drafts[0].file.path
    assert (path.name, path.parents[1], path.read_bytes()) == ("_CON.csv", window.folder.path, TABLE)


@pytest.mark.parametrize(
    ("name", "contents"),
    [("empty.csv", b""), ("one.csv", b"a,b\n"), ("cut.xlsx", b"PK\x03\x04" + bytes(50)), ("photo.png", b"\x89PNG\0\0")],
)
def test_a_bad_file_gets_its_message_on_the_page(window, name, contents):
    number = upload(window.address, name, contents).partition("/")[2]
    status, text = ask(window.address, f"table/{number}?wait=1")
    problem = text.partition('id="problem"')[2]
    assert (status, name in problem, "Traceback" in text, "kcsxl-window-" in text) == (200, True, False, False)


@pytest.mark.skipif(os.name == "nt", reason="reads POSIX permissions")
def test_two_launches_work_at_once_and_each_removes_its_private_copies(tmp_path):
    hasty = "from kcsxl.app import visitors; visitors.SECONDS_AFTER_CLOSING = 1"
    place = {"TMPDIR": str(tmp_path)}
    with launched(environment=place, before=hasty) as (first, one), launched(environment=place) as (second, other):
        assert urlsplit(one).port != urlsplit(other).port
        for address in (one, other):
            upload(address, "secret.csv", TABLE)
        assert [stat.S_IMODE(folder.stat().st_mode) for folder in tmp_path.iterdir()] == [0o700] * 2
        ask(one, "page/tab/closed", b"")
        assert (first.wait(30), len(list(tmp_path.rglob("secret.csv"))), ask(other)[0]) == (0, 1, 200)
        second.terminate()
        second.wait(30)
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_is_taken_gets_a_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot use port" in cli("app", "--no-browser", "--port", taken.getsockname()[1], code=2)


def test_it_waits_for_its_last_page_and_for_one_that_fell_silent():
    def seconds_until_nobody_is_expected(*reports):
        visitors, seconds = Visitors(), 0
        for page, is_open in reports:
            visitors.report(page, is_open)
        while visitors.are_expected:
            visitors.count_a_second()
            seconds += 1
        return seconds

    assert seconds_until_nobody_is_expected(("a", True), ("a", False)) == SECONDS_AFTER_CLOSING
    assert seconds_until_nobody_is_expected(("a", True), ("b", True), ("a", False)) == SECONDS_OF_SILENCE


def test_quit_ends_it_though_its_page_then_reports_closing():
    visitors = Visitors()
    visitors.dismiss()
    visitors.report("tab", is_open=False)
    for _second in range(2):
        visitors.count_a_second()
    assert not visitors.are_expected


def test_a_process_gets_ready_while_the_table_is_shown_and_ends_with_the_window(window):
    ask(window.address, f"table/{upload(window.address, 'small.csv', TABLE).partition('/')[2]}?wait=1")
    assert len(multiprocessing.active_children()) == 1
    window.stop_all()
    assert multiprocessing.active_children() == []
