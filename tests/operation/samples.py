"""What a fixture holds. Each `store_` function writes to one store, and gives the reads to record."""

import hashlib
import json
from base64 import b64encode, urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator
from email.message import EmailMessage
from email.policy import SMTP
from random import Random
from urllib.parse import quote

from driver.soak.client import Client

RULES = 'indexes.rules=[{prefix = "meta-", table = "object_metadata"}]'
CHUNK = 256 * 1024
NEW_YEAR = 1_767_225_600_000
MINUTE = 60_000
noise = Random(1).randbytes

Question = tuple[str, str | None, bool]
"""A path, the acting user, and whether the answer is JSON."""


def prose(word: str, size: int) -> bytes:
    return (f"{word} is said again. ".encode() * size)[:size]


def store_blobs(client: Client) -> Iterator[Question]:
    def upload(bucket: str, content: bytes) -> str:
        id_ = client.ask(f"POST /v1/blobs/{bucket}", content).json()["id"]
        return f"/v1/blobs/{bucket}/{id_}"

    chunked = prose("One", CHUNK) + prose("Two", CHUNK) + noise(1000)
    kept = [b"", noise(500), prose("Inline", 60_000), chunked]
    paths = [upload("docs", content) for content in kept]
    # One leaves no chunk behind, one shares all of its own, and one leaves two to the collector.
    for content in (b"deleted", chunked, prose("Garbage", CHUNK + 1000)):
        paths.append(upload("other", content))
        client.ask(f"DELETE {paths[-1]}")
    paths.append(upload("other", kept[1]))
    yield from ((path, None, False) for path in paths)
    yield from ((f"/v1/blobs{rest}", None, True) for rest in ("", "/docs", "/other"))


def letter(subject: str, *attachments: tuple[bytes, str]) -> bytes:
    message = EmailMessage(SMTP)
    message["From"] = "Ann Example <ann@example.org>"
    message["To"] = "bob@example.org"
    message["Date"] = "Thu, 01 Jan 2026 12:00:00 +0100"
    message["Subject"] = subject
    message.set_content("Grüße")
    message.add_alternative("<p>Grüße</p>", subtype="html")
    for content, encoding in attachments:
        message.add_attachment(
            content, "application", "pdf", cte=encoding, filename=f"{encoding} é.pdf"
        )
    return message.as_bytes()


def store_mail(client: Client) -> Iterator[Question]:
    boxes = {"inbox": {"readers": ["bob"]}, "archive": {"writers": ["eve"]}, "gone": {}}
    for box, rights in boxes.items():
        client.ask(f"PUT /v1/mailboxes/{box}", rights, user="ann")
    logo = (noise(700), "base64")
    letters = (
        letter("Déjà vu", logo, (prose("Café", 300), "quoted-printable")),
        letter("Long", logo, (prose("Report", CHUNK + 5000), "base64")),
        b"not mail at all",
        letter("Taken out", logo),
    )
    inbox, archive = (f"/v1/mailboxes/{box}/messages" for box in ("inbox", "archive"))
    posted = [
        client.ask(
            f"POST {inbox}?received=2026-0{month}-01T00:00:00Z", raw, user="ann"
        ).json()
        for month, raw in enumerate(letters, 1)
    ]
    client.ask(f"PUT {archive}/{posted[1]['id']}", user="ann")
    client.ask(f"DELETE {inbox}/{posted[3]['id']}", user="ann")
    client.ask("DELETE /v1/mailboxes/gone", user="ann")

    for user in ("ann", "bob", "eve"):
        yield "/v1/mailboxes", user, True
        for box in boxes:
            yield f"/v1/mailboxes/ann:{box}/messages", user, True
        for message in posted:
            yield f"/v1/messages/{message['id']}/body", user, True
            yield f"/v1/messages/{message['id']}/raw", user, False
            for part in message["attachments"]:
                yield f"/v1/attachments/{part['id']}", user, False


def store_indexes(client: Client) -> Iterator[Question]:
    keys = (b"\x00", b"2026/snow.jpg", b"deleted", b"\xff\xfe")
    for name in ("photos", "meta-photos", "dropped"):
        index = f"/v1/indexes/{name}"
        client.ask(f"PUT {index}")
        for key in keys:
            client.ask(f"PUT {index}/keys/{quote(key, '')}", noise(20))
        empty = {"op": "put", "key": b64encode(b"empty").decode(), "value": ""}
        client.ask(f"POST {index}/batch", {"ops": [empty]})
        client.ask(f"DELETE {index}/keys/deleted")
        yield f"{index}/keys", None, True
        yield from ((f"{index}/keys/{quote(key, '')}", None, False) for key in keys)
    client.ask("DELETE /v1/indexes/dropped")
    yield "/v1/indexes", None, True


def lasting(since: str, user: str) -> str:
    """The cursor as if it were issued in 2200, or it would expire. See store/contacts/cursor.cpp."""
    body = urlsafe_b64decode(since + "==")[4:20] + (7_258_118_400 * 10**6).to_bytes(8)
    check = hashlib.sha256(f"{user}\nchanges\n".encode() + body).digest()[:4]
    return urlsafe_b64encode(check + body).decode().rstrip("=")


def store_contacts(client: Client) -> Iterator[Question]:
    users: dict[str, dict[str, object]] = {
        "ann": {"region": "FR", "phones": ["06 12 34 56 78"]},
        "bob": {"emails": ["Bob@example.org"]},
        "erased": {"phones": ["+44 20 7946 0958"]},
    }
    for user, identifiers in users.items():
        client.ask(f"PUT /v1/users/{user}", identifiers)
    for user in ("erased", "unregistered"):
        client.ask(f"POST /v1/users/{user}/contacts", {"phones": ["+33612345678"]})
    client.ask("DELETE /v1/users/erased")

    whole = {
        "first_name": "Zoë",
        "middle_name": "d'Arc",
        "last_name": "Bjørnsen",
        "address": "1 Example Street\nParis",
        "gender": "f",
        "birthday": "1960-02-29",
        "avatar": "/v1/blobs/faces/0",
        "linked_user": "bob",
        "phones": ["06 98 76 54 32", "no number"],
        "emails": ["bob@EXAMPLE.org"],
        "profiles": ["work", "family"],
    }
    renamed = {"first_name": "Old", "gender": "m", "phones": ["+44 20 7946 0958"]}
    deleted = {"first_name": "Zoran", "profiles": ["work"]}
    book = "/v1/users/ann/contacts"
    imported = client.ask(
        f"POST {book}", json.dumps([whole, renamed, deleted]).encode()
    )
    paths = [f"{book}/{contact['id']}" for contact in imported.json()["items"]]
    since = client.ask("GET /v1/users/ann/changes").json()["since"]
    client.ask(f"PATCH {paths[1]}", {"first_name": "New", "gender": None})
    client.ask(f"DELETE {paths[2]}")
    client.ask(f"POST {book}", {})

    paths.append(f"/v1/users/ann/changes?since={lasting(since, 'ann')}")
    searches = {
        "name": ("zo", "bjorn", "old", "new"),
        "identifier": ("+33698765432", "no number", "BOB@example.org"),
        "profile": ("work",),
        "linked_user": ("bob",),
    }
    for name, values in searches.items():
        paths += (f"{book}?{name}={quote(value)}" for value in values)
    for user in (*users, "unregistered"):
        rests = ("", "/contacts", "/changes", "/matches")
        paths += (f"/v1/users/{user}{rest}" for rest in rests)
    yield from ((path, None, True) for path in paths)


def store_series(client: Client, seal: Callable[[], object]) -> Iterator[Question]:
    """What follows the last seal stays in the log. Sums are exact, so a seal cannot round them."""

    def write(name: str, points: Iterable[tuple[int, object]], **labels: str) -> None:
        pairs = [(NEW_YEAR + minute * MINUTE, value) for minute, value in points]
        one = {"name": name, "labels": labels, "points": pairs}
        client.ask("POST /v1/series", {"series": [one]})

    # Too long for its tail, so it has blocks.
    write("long", ((minute, minute % 97 / 4) for minute in range(1500)))
    for city in ("Oslo", "Zürich", "deleted", "deleted-in-log"):
        write("air", [(0, -1.5), (7, len(city)), (400, 2**40)], city=city, unit="C")
    write("odd", [(-40_000_000, 0.1), (0, -1e300), (1440, 5e-324)])
    seal()
    write("long", [(3, 1000), (1500, 1)])
    client.ask("DELETE /v1/series/air?label.city=deleted")
    seal()
    write("long", [(5, -1000), (-1, 2), (1501, 3)])
    write("unsealed", enumerate(["NaN", "+Inf", "-Inf", -0.0]))
    client.ask("DELETE /v1/series/air?label.city=deleted-in-log")

    yield "/v1/series", None, True
    for minute in (-1, 1495):
        span = (
            f"from={NEW_YEAR + minute * MINUTE}&to={NEW_YEAR + (minute + 200) * MINUTE}"
        )
        yield f"/v1/series/long?resolution=raw&{span}", None, True
    for city in ("Zürich", "deleted", "deleted-in-log"):
        yield f"/v1/series/air?resolution=raw&label.city={quote(city)}", None, True
    for name in ("air", "odd", "unsealed"):
        yield f"/v1/series/{name}?resolution=raw", None, True
    for name in ("long", "air", "odd"):
        for tier in ("1h", "6h", "24h"):
            yield f"/v1/series/{name}?resolution={tier}", None, True
