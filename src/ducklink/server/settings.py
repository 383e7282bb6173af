"""How a server is set up. This module is light: the command line reads its defaults."""

import hmac
import ipaddress
import re
from dataclasses import dataclass, field

from ducklink.errors import InputError
from ducklink.formats.corpus.options import CorpusOptions

API_KEY_VARIABLE = "DUCKLINK_API_KEY"
OPENREFINE_ORIGINS = ("http://127.0.0.1:3333", "http://localhost:3333")
MAX_DOCUMENTS, MAX_MENTIONS, MAX_TOP_K = 10_000, 20_000, 100
"""For one request."""

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://(\[[0-9a-f:]+\]|[a-z0-9_.-]+)(:\d+)?")


@dataclass(frozen=True)
class Settings:
    linker: str
    """The linker's folder."""
    host: str = "127.0.0.1"
    api_key: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()
    """Names that a Host header may hold, besides loopback's and `host`."""
    allowed_origins: tuple[str, ...] = ()
    """Web pages that may call the server, besides its own and OpenRefine."""
    threads: int = 1
    """How many batches are linked at once, for small requests and again for large ones."""
    max_bytes: int = 2_000_000
    max_requests: int = 256
    """How many requests may wait or be worked on at once."""
    review: tuple[str, ...] = ()
    """Files or folders of documents, whose mentions the page offers for labelling."""
    reading: CorpusOptions = field(default_factory=CorpusOptions)
    """How to read those."""
    corrections: str | None = None
    """The file for the page's decisions. With it, the page may also train the linker."""

    def __post_init__(self) -> None:
        if not self.api_key and not is_loopback(self.host):
            raise InputError(
                f"Other machines could reach {self.host!r}. Set {API_KEY_VARIABLE} to a secret that clients "
                "send as a Bearer token, or leave --host out."
            )
        if self.api_key and not re.fullmatch(r"[!-~]+", self.api_key):
            raise InputError(f"{API_KEY_VARIABLE} cannot be sent in a header. Use ASCII with no spaces.")
        for origin in self.allowed_origins:
            if not _ORIGIN.fullmatch(origin):
                raise InputError(
                    f"{origin!r} is not an origin. Write it in lower case with no path, "
                    "such as https://app.example.org:8443."
                )

    @property
    def origins(self) -> tuple[str, ...]:
        return (*OPENREFINE_ORIGINS, *self.allowed_origins)

    @property
    def private_path(self) -> str:
        """What may stand before /reconcile in place of the key. It opens nothing else, and hides the key."""
        if not self.api_key:
            return ""
        return f"/private/{hmac.new(self.api_key.encode(), b'reconcile', 'sha256').hexdigest()[:32]}"

    def answers_to(self, name: str) -> bool:
        """Whether a Host header may hold this name. The check guards against DNS rebinding."""
        if not self.allowed_hosts and not is_loopback(self.host):
            return True  # The machine's names are unknown, and such a page has no key.
        return is_loopback(name) or name in (host.lower() for host in (self.host, *self.allowed_hosts))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
