"""Records a keyspace as a release has written it, and that release's answers.

usage: ONEHOP_TEST_CASSANDRA=4.1 PYTHONPATH=bench python3 tests/operation/make_fixture.py ONEHOP FOLDER

ONEHOP is the release's own program. Cassandra 4.1 describes tables in words that 5.0 reads too.
Rows keep their write times. Tombstones are not recorded, as if compaction had dropped them.
"""

import json
import sys
import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from driver import cql
from driver.cassandra import Node, start_cluster
from driver.soak.client import Client
from driver.soak.members import Instance
from operating import BUILD
from recording import get

RULES = 'indexes.rules=[{prefix = "meta-", table = "object_metadata"}]'
CHUNK = 256 * 1024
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


def select(node: Node, rest: str) -> list[Any]:
    return [json.loads(row) for row in cql.cells(node.execute(f"SELECT JSON {rest}"))]


def inserts(node: Node, table: str) -> Iterator[str]:
    """One for each write time of each row. Cassandra tells none for keys and sets: those get 1."""
    columns = select(
        node,
        "column_name, kind, type FROM system_schema.columns"
        f" WHERE keyspace_name = 'onehop' AND table_name = '{table}'",
    )
    names = [column["column_name"] for column in columns]
    timed = [
        column["column_name"]
        for column in columns
        if column["kind"] == "regular" and not column["type"].startswith("set<")
    ]
    selectors = ", ".join(names + [f"writetime({name})" for name in timed])
    for row in select(node, f"{selectors} FROM onehop.{table}"):
        untimed = {name: row[name] for name in names if name not in timed}
        writes: dict[int, dict[str, Any]] = defaultdict(dict)
        for name in timed:
            if written := row[f"writetime({name})"]:
                writes[written][name] = row[name]
        for written, cells in (writes or {1: {}}).items():
            values = json.dumps(untimed | cells).replace("'", "''")
            yield (
                f"INSERT INTO onehop.{table} JSON '{values}'"
                f" DEFAULT UNSET USING TIMESTAMP {written};"
            )


def dump(node: Node) -> Iterator[str]:
    """Statements of one line each."""
    described = cql.cells(node.execute("DESCRIBE KEYSPACE onehop WITH INTERNALS"))
    for kind, name, creation in zip(*(described[n::4] for n in (1, 2, 3)), strict=True):
        yield " ".join(creation.decode().split())
        if kind == b"table":
            yield from inserts(node, name.decode())


def main(program: Path, folder: Path) -> None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        cluster = start_cluster(BUILD / "onehop-cluster", ("--quick",), scratch)
        node = stack.enter_context(cluster).contact
        options = [f"--cassandra={node.address}", f"--set={RULES}"]
        server = Instance("onehop", [program, "serve", *options], scratch)
        stack.enter_context(closing(server)).start()

        client = Client(lambda: server.port)
        questions = [*store_blobs(client), *store_mail(client), *store_indexes(client)]
        answers = [json.dumps(asdict(get(client, *each))) for each in questions]
        time.sleep(1)  # For the writes that no reply waits for.
        server.close()
        folder.mkdir(exist_ok=True)
        (folder / "answers.jsonl").write_text("\n".join(answers) + "\n")
        (folder / "keyspace.cql").write_text("\n".join(dump(node)) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
