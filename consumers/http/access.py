"""Who may ask what. docs/http.md gives the reasons."""

import base64
import hashlib
import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

OPEN_PATHS = frozenset({"/healthz", "/readyz", "/metrics"})

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "streamnb",
}


class RefusalError(Exception):
    """Ends a request with this status and one line."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Access:
    on_loopback: bool
    token: str | None = field(repr=False)

    def check(self, method: str, path: str, headers: Mapping[str, str]) -> None:
        follows_a_link = (method, path, headers.get("Sec-Fetch-Dest")) == ("GET", "/", "document")
        if _is_cross_site(headers) and not follows_a_link:
            raise RefusalError(403, "requests from another site are refused")
        if self.token and _same(_offered_token(headers), self.token):
            return
        if self.token and path not in OPEN_PATHS:
            raise RefusalError(401, "send the token as `Authorization: Bearer`, or as a password")
        if self.on_loopback:
            # Another site can point its own name at 127.0.0.1, but cannot change this header.
            if not is_loopback(_host_name(headers)):
                raise RefusalError(403, "without a token, use localhost or a loopback address")
        elif path not in OPEN_PATHS:
            raise RefusalError(403, "closed beyond loopback, until STREAMNB_HTTP_TOKEN is set")


def _is_cross_site(headers: Mapping[str, str]) -> bool:
    if site := headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Browsers leave that header out over plain HTTP to another machine, but never this one.
    origin = headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != headers.get("Host")


def _host_name(headers: Mapping[str, str]) -> str:
    try:
        return urlsplit(f"//{headers.get('Host', 'localhost')}").hostname or ""
    except ValueError:
        return ""


def _offered_token(headers: Mapping[str, str]) -> bytes:
    scheme, _, value = headers.get("Authorization", "").partition(" ")
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
        return value.strip().encode() if scheme.lower() == "bearer" else b""
    except ValueError:
        return b""


def _same(offered: bytes, token: str) -> bool:
    """By digest, so that the time taken does not tell the length either."""
    digests = hashlib.sha256(offered).digest(), hashlib.sha256(token.encode()).digest()
    return hmac.compare_digest(*digests)
