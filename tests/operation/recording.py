"""A fixture's record of what its release answered."""

import hashlib
from dataclasses import dataclass
from typing import Any

from driver.soak.client import Client


@dataclass(frozen=True)
class Answer:
    path: str
    user: str | None
    status: int
    content: Any
    """The JSON of a list or an object, the SHA-256 of stored bytes, or None for a 404."""


def get(client: Client, path: str, user: str | None, is_json: bool) -> Answer:
    reply = client.find(path, user)
    if not reply:
        return Answer(path, user, 404, None)
    content = reply.json() if is_json else hashlib.sha256(reply.body).hexdigest()
    if isinstance(content, dict):
        content.pop("since", None)  # It holds the time of the request.
    return Answer(path, user, 200, content)
