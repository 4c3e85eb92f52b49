"""Fetches an image that someone attached."""

from collections.abc import Callable

from loop_machines.adapters.forges.client import Client
from loop_machines.adapters.forges.downloads import download
from loop_machines.lifecycle.failures import Failure
from loop_machines.ports.forge import Image

_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}


def fetch_image(client: Client, url: str, may_follow: Callable[[str], bool], most_bytes: int, until: float) -> Image:
    with download(client, url, may_follow, until) as found:
        if found.content_type not in _SUFFIXES:
            raise Failure("the attachment is no image")
        content = bytearray()
        for chunk in found.chunks:
            content += chunk
            if len(content) > most_bytes:
                raise Failure("the image is too large")
        return Image(bytes(content), _SUFFIXES[found.content_type])
