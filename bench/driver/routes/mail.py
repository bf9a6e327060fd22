"""The routes of mail."""

import json
from base64 import encodebytes
from collections.abc import Sequence
from functools import cache
from textwrap import fill
from typing import Any

from ..content import KIB
from .case import FLAT, LINEAR, PAGE, Cases, Runs, Scale, Timed
from .site import Site

cases = Cases()
_ATTACHMENT = Scale("KiB attached", 4, 500, LINEAR)
_ATTACHMENTS = Scale("attachments of 20 KiB", 1, 5, LINEAR)
_MAILBOX = Scale("messages in the mailbox", 10, 500, FLAT)
_READERS = Scale("readers", 1, 20, LINEAR)


def _letter(site: Site, files: Sequence[bytes] = (), text: str = "") -> bytes:
    parts = [
        f"Content-Type: text/plain; charset=utf-8\n\n{text or site.words(150)}",
        *(
            f"Content-Type: application/pdf; name={site.new_name()}.pdf\n"
            f"Content-Transfer-Encoding: base64\n\n{encodebytes(file).decode()}"
            for file in files
        ),
    ]
    recipients = (f"{site.words(2, '.')}@example.org" for _ in range(3))
    head = (
        f"From: {site.words(2).title()} <{site.words(1)}@example.com>\n"
        f"To: {', '.join(recipients)}\n"
        f"Subject: =?utf-8?q?R=C3=A9f=2E?= {site.words(6)}\n"
        f"Date: {site.random.randint(1, 28)} Jan 2026 12:00:00 +0100\n"
        f"Message-ID: <{site.new_name()}@example.com>\n"
        "Content-Type: multipart/mixed; boundary=next-part\n"
    )
    whole = "\n--next-part\n".join([head, *parts]) + "\n--next-part--\n"
    return whole.replace("\n", "\r\n").encode()


def fill_mailbox(site: Site, messages: int) -> tuple[str, list[str]]:
    """A new mailbox's path, and its messages' ids."""
    mailbox = f"/v1/mailboxes/{site.new_name()}"
    site.ask(f"PUT {mailbox}", {}, 201)
    posts = [(f"POST {mailbox}/messages", _letter(site)) for _ in range(messages)]
    return mailbox, [json.loads(reply)["id"] for reply in site.load(posts)]


_mailbox = cache(fill_mailbox)


def _post(site: Site, letter: bytes, mailbox_size: int = 0) -> Timed:
    mailbox, _ = _mailbox(site, mailbox_size)
    return site.ask(f"POST {mailbox}/messages", letter, 201).has(size=len(letter))


def _attached(site: Site, count: int) -> bytes:
    return _letter(site, [site.file(20 * KIB) for _ in range(count)])


def _rights(site: Site, readers: int) -> dict[str, Any]:
    return {"readers": sorted(site.new_name() for _ in range(readers))}


@cases.add("PUT /v1/mailboxes/{mailbox}", _READERS)
def create(site: Site, readers: int) -> Runs:
    while True:
        rights = _rights(site, readers)
        line = f"PUT /v1/mailboxes/{site.new_name()}"
        yield site.ask(line, rights, 201).has(**rights)


@cases.add("GET /v1/mailboxes/{mailbox}", _READERS)
def describe(site: Site, readers: int) -> Runs:
    mailbox, rights = f"/v1/mailboxes/{site.new_name()}", _rights(site, readers)
    site.ask(f"PUT {mailbox}", rights, 201)
    while True:
        yield site.ask(f"GET {mailbox}").has(**rights)


@cases.add("GET /v1/mailboxes", Scale("mailboxes of the user", 1, 20, LINEAR))
def list_mailboxes(site: Site, count: int) -> Runs:
    user = site.new_name()
    lines = (f"PUT /v1/mailboxes/{site.new_name()}" for _ in range(count))
    site.load([(line, {"readers": [user]}) for line in lines])
    while True:
        yield site.walk("/v1/mailboxes?limit=1000", user=user).counts(count)


@cases.add("POST /v1/mailboxes/{mailbox}/messages, one attachment", _ATTACHMENT)
def post_large(site: Site, kib: int) -> Runs:
    while True:
        yield _post(site, _letter(site, [site.file(kib * KIB)])).counts(
            1, "attachments"
        )


@cases.add("POST /v1/mailboxes/{mailbox}/messages, several", _ATTACHMENTS)
def post_many_parts(site: Site, count: int) -> Runs:
    while True:
        yield _post(site, _attached(site, count)).counts(count, "attachments")


@cases.add("GET /v1/messages/{id}", _ATTACHMENTS)
def get(site: Site, count: int) -> Runs:
    message = _post(site, _attached(site, count)).json()
    while True:
        yield site.ask(f"GET /v1/messages/{message['id']}").has(**message)


@cases.add("GET /v1/messages/{id}/body", Scale("words", 50, 5000, LINEAR))
def get_body(site: Site, words: int) -> Runs:
    text = fill(site.words(words))
    id_ = _post(site, _letter(site, text=text)).json()["id"]
    while True:
        reply = site.ask(f"GET /v1/messages/{id_}/body")
        yield reply.expect(reply.json()["text"].split(), text.split())


def _get_raw(site: Site, letter: bytes) -> Runs:
    id_ = _post(site, letter).json()["id"]
    while True:
        yield site.ask(f"GET /v1/messages/{id_}/raw").equals(letter)


@cases.add("GET /v1/messages/{id}/raw, one attachment", _ATTACHMENT)
def get_large(site: Site, kib: int) -> Runs:
    return _get_raw(site, _letter(site, [site.file(kib * KIB)]))


@cases.add("GET /v1/messages/{id}/raw, several", _ATTACHMENTS)
def get_many_parts(site: Site, count: int) -> Runs:
    return _get_raw(site, _attached(site, count))


@cases.add("GET /v1/attachments/{id}", _ATTACHMENT)
def get_attachment(site: Site, kib: int) -> Runs:
    file = site.file(kib * KIB)
    (attachment,) = _post(site, _letter(site, [file])).json()["attachments"]
    while True:
        yield site.ask(f"GET /v1/attachments/{attachment['id']}").equals(file)


@cases.add("POST /v1/messages/get", Scale("ids", 1, 50, LINEAR))
def get_batch(site: Site, count: int) -> Runs:
    _, ids = _mailbox(site, _MAILBOX.sizes[-1])
    while True:
        asked = site.random.sample(ids, count)
        reply = site.ask("POST /v1/messages/get", {"ids": asked})
        yield reply.expect([item["id"] for item in reply.json()["items"]], asked)


@cases.add("GET /v1/mailboxes/{mailbox}/messages", PAGE)
def list_page(site: Site, limit: int) -> Runs:
    mailbox, _ = _mailbox(site, _MAILBOX.sizes[-1])
    while True:
        yield site.walk(f"{mailbox}/messages?limit={limit}", limit).counts(limit)


@cases.add("GET /v1/mailboxes/{mailbox}/messages, the newest 50", _MAILBOX)
def list_newest(site: Site, messages: int) -> Runs:
    mailbox, _ = _mailbox(site, messages)
    while True:
        yield site.walk(f"{mailbox}/messages?limit=50", 50).counts(min(messages, 50))


@cases.add("POST /v1/mailboxes/{mailbox}/messages, only text", _MAILBOX)
def post_text(site: Site, messages: int) -> Runs:
    while True:
        yield _post(site, _letter(site), messages)


@cases.add("PUT /v1/mailboxes/{mailbox}/messages/{id}", _MAILBOX)
def file_message(site: Site, messages: int) -> Runs:
    mailbox, _ = _mailbox(site, messages)
    while True:
        message = _post(site, _letter(site)).json()
        reply = site.ask(f"PUT {mailbox}/messages/{message['id']}", status=204)
        site.walk(f"{mailbox}/messages?limit=1", 1).has(items=[message])
        yield reply


@cases.add("DELETE /v1/mailboxes/{mailbox}/messages/{id}", _MAILBOX)
def take_out(site: Site, messages: int) -> Runs:
    mailbox, _ = _mailbox(site, messages)
    while True:
        id_ = _post(site, _letter(site), messages).json()["id"]
        reply = site.ask(f"DELETE {mailbox}/messages/{id_}", status=204)
        site.ask(f"GET /v1/messages/{id_}", status=404)
        yield reply


@cases.add("DELETE /v1/mailboxes/{mailbox}", _MAILBOX.linear())
def delete(site: Site, messages: int) -> Runs:
    mailbox, ids = _mailbox(site, messages)
    reply = site.ask(f"DELETE {mailbox}", status=204)
    site.ask(f"GET /v1/messages/{ids[0]}", status=404)
    yield reply
