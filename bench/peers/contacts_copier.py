"""A plain copier of contacts on the Python Cassandra driver, to hold the backfill against.

It writes the rows that onehop writes, which `verify` confirms. It takes for granted what
onehop has to find out: the columns, valid rows, and numbers without extensions.

usage: contacts_copier.py SQL_URL HOST PORT KEYSPACE rows|batches
"""

import struct
import sys
import unicodedata
from collections.abc import Iterator
from typing import Any

import psycopg2  # type: ignore
from cassandra import ConsistencyLevel  # type: ignore
from cassandra.cluster import Cluster  # type: ignore
from cassandra.concurrent import execute_concurrent  # type: ignore
from cassandra.query import BatchStatement  # type: ignore

IN_FLIGHT = 256
ROWS_PER_FETCH = 2000
LOOKUPS = ("user", "name", "identifier", "profile")


def fold(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def pack(modified: int, fields: dict[int, str]) -> bytes:
    packed = struct.pack(">q", modified)
    for number, text in fields.items():
        value = text.encode()
        packed += struct.pack(">BH", number, len(value)) + value
    return packed


def main(url: str, host: str, port: str, keyspace: str, form: str) -> None:
    session = Cluster([host], int(port), protocol_version=4).connect(keyspace)
    session.default_consistency_level = ConsistencyLevel.LOCAL_QUORUM
    (past,) = session.execute("SELECT past FROM contact_migration").one()
    original = session.prepare(
        f"UPDATE contacts USING TIMESTAMP {past} SET modified = ?, first_name = ?,"
        " last_name = ?, phones = ?, emails = ?, profiles = ? WHERE user = ? AND id = ?"
    )
    by = {
        name: session.prepare(
            f"UPDATE contacts_by_{name} USING TIMESTAMP {past} SET copy = ?"
            " WHERE user = ? AND key = ? AND id = ?"
        )
        for name in LOOKUPS
    }

    def writes(row: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
        number, user, first, last, phone, email, profile, time = row
        key, modified = struct.pack(">q", number), int(time.timestamp() * 1000)
        copy = pack(modified, {0: first, 2: last, 8: phone, 9: email, 10: profile})
        yield original, (modified, first, last, [phone], [email], [profile], user, key)
        lookups = [
            (by[name], (copy, user, term.encode(), key))
            for name, term in (
                ("user", ""),
                ("name", fold(first)),
                ("name", fold(last)),
                ("identifier", phone[-4:]),
                ("identifier", email.casefold()),
                ("profile", profile),
            )
        ]
        if form == "rows":
            yield from lookups
            return
        batch = BatchStatement()
        for statement, values in lookups:
            batch.add(statement, values)
        yield batch, ()

    with psycopg2.connect(url).cursor("contacts") as cursor:
        cursor.execute("SELECT * FROM contacts")
        while rows := cursor.fetchmany(ROWS_PER_FETCH):
            statements = (write for row in rows for write in writes(row))
            execute_concurrent(session, statements, concurrency=IN_FLIGHT)
    session.cluster.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
