import httpx2


def is_local(url: str) -> bool:
    """Whether a URL is on loopback, where it needs no TLS and must not go through a proxy."""
    return httpx2.URL(url).host in ("127.0.0.1", "localhost", "::1")
