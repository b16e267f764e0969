"""Keeping other users of the computer, and the pages of other sites, away from the window."""

import secrets
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

HOST = "127.0.0.1"

_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
]


def guarded(application: WSGIApplication, port: int, token: str) -> WSGIApplication:
    """Return the application under the path /TOKEN/, open only to requests that name this server and come from it.

    The check of Host stops a site whose name has been pointed at this computer.
    """
    host = HOST if port == 80 else f"{HOST}:{port}"
    origin = f"http://{host}"

    def guard(request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        given, _slash, path = request["PATH_INFO"].removeprefix("/").partition("/")
        is_allowed = (
            secrets.compare_digest(given.encode(), token.encode())
            and request.get("HTTP_HOST") == host
            and request.get("HTTP_ORIGIN", origin) == origin
        )
        if not is_allowed:
            start_response("403 Forbidden", [("Content-Type", "text/plain"), *_HEADERS])
            return [b"403 Forbidden"]

        def start_with_headers(status: str, headers: list[tuple[str, str]], *failure: Any) -> Any:
            return start_response(status, [*headers, *_HEADERS], *failure)

        return application(request | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": f"/{path}"}, start_with_headers)

    return guard
