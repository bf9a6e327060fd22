"""Prints, as JSON, what Python's own parser finds in a message file."""

import email
import email.policy
import hashlib
import json
import sys
from collections.abc import Iterator
from email.message import Message
from pathlib import Path


def leaves(part: Message) -> Iterator[Message]:
    children = part.get_payload()
    if part.get_content_maintype() == "multipart" and isinstance(children, list):
        for child in children:
            assert isinstance(child, Message)
            yield from leaves(child)
    else:
        yield part


def is_text(part: Message) -> bool:
    return (
        part.get_content_type() in ("text/plain", "text/html")
        and not part.get_filename()
        and part.get_content_disposition() in (None, "inline")
    )


def describe(part: Message) -> dict[str, str | None]:
    # Python keeps no bytes of an attached message.
    content = part.get_payload(decode=True)
    digest = hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else None
    return {
        "name": part.get_filename() or None,
        "type": part.get_content_type(),
        "cid": str(part.get("Content-ID", "")).strip("<> \t") or None,
        "sha256": digest,
    }


raw = Path(sys.argv[1]).read_bytes()
message = email.message_from_bytes(raw, policy=email.policy.default)
print(json.dumps([describe(part) for part in leaves(message) if not is_text(part)]))
