"""The routes of contacts."""

from functools import cache
from typing import Any
from urllib.parse import urlencode

from .case import FLAT, LINEAR, Cases, Runs, Scale
from .site import Site

cases = Cases()
_BOOK = Scale("contacts of the user", 10, 300, FLAT)
_IDENTIFIERS = Scale("addresses", 1, 3, LINEAR)
_REGISTERED = 10  # One contact in so many is a user too.

Contact = dict[str, Any]


def _phone(number: int) -> str:
    return f"06{12_000_000 + number * 7919}"


def _contact(site: Site, number: int) -> Contact:
    first = site.words(1).title() + site.random.choice(("", "", "é", "ø"))
    return {
        "first_name": first,
        "last_name": site.words(2, "-").title(),
        "address": f"{site.random.randint(1, 200)} {site.words(3).title()}",
        "phones": [_phone(number)],
        "emails": [f"{site.new_name()}@example.org" for _ in range(1 + number % 2)],
        "profiles": [site.random.choice(("work", "family", "friends"))],
        "linked_user": site.new_name(),
    }


def _new_user(site: Site) -> str:
    user = f"/v1/users/{site.new_name()}"
    site.ask(f"PUT {user}", {"region": "FR"}, 201)
    return user


@cache
def _book(site: Site, size: int) -> tuple[str, list[Contact]]:
    """A user's path and contacts."""
    user = _new_user(site)
    contacts = [_contact(site, number) for number in range(size)]
    return user, site.ask(f"POST {user}/contacts", contacts, 201).json()["items"]


@cache
def _register_friends(site: Site) -> None:
    numbers = range(0, _BOOK.sizes[-1], _REGISTERED)
    own = ({"region": "FR", "phones": [_phone(number)]} for number in numbers)
    site.load([(f"PUT /v1/users/{site.new_name()}", body) for body in own])


def _identifiers(site: Site, count: int) -> dict[str, list[str]]:
    return {"emails": [f"{site.new_name()}@example.org" for _ in range(count)]}


@cases.add("PUT /v1/users/{user}", _IDENTIFIERS)
def register(site: Site, count: int) -> Runs:
    while True:
        own = _identifiers(site, count)
        yield site.ask(f"PUT /v1/users/{site.new_name()}", own, 201).has(**own)


@cases.add("GET /v1/users/{user}", _IDENTIFIERS)
def get_user(site: Site, count: int) -> Runs:
    user, own = _new_user(site), _identifiers(site, count)
    site.ask(f"PUT {user}", own)
    while True:
        yield site.ask(f"GET {user}").has(**own)


@cases.add("POST /v1/users/{user}/contacts, an import", _BOOK.linear())
def import_book(site: Site, size: int) -> Runs:
    contacts = [_contact(site, number) for number in range(size)]
    while True:
        yield site.ask(f"POST {_new_user(site)}/contacts", contacts, 201).counts(size)


@cases.add("GET /v1/users/{user}/contacts/{id}", _BOOK)
def get(site: Site, size: int) -> Runs:
    user, contacts = _book(site, size)
    while True:
        contact = site.random.choice(contacts)
        yield site.ask(f"GET {user}/contacts/{contact['id']}").has(**contact)


@cases.add("GET /v1/users/{user}/changes, all", _BOOK.linear(), "changes")
@cases.add("GET /v1/users/{user}/contacts, all", _BOOK.linear(), "contacts")
def list_all(site: Site, size: int, what: str) -> Runs:
    user, _ = _book(site, size)
    while True:
        yield site.walk(f"{user}/{what}?limit=1000").counts(size)


@cases.add(
    "GET /v1/users/{user}/contacts, by name and profile", _BOOK, "name", "profile"
)
@cases.add("GET /v1/users/{user}/contacts, by linked user", _BOOK, "linked_user")
@cases.add("GET /v1/users/{user}/contacts, by number", _BOOK, "identifier")
@cases.add("GET /v1/users/{user}/contacts, by name", _BOOK, "name")
def search(site: Site, size: int, *filters: str) -> Runs:
    user, contacts = _book(site, size)
    while True:
        contact = site.random.choice(contacts)
        values = {
            "name": contact["last_name"].lower(),
            "identifier": f"+33{contact['phones'][0][1:]}",
            "profile": contact["profiles"][0],
            "linked_user": contact["linked_user"],
        }
        query = urlencode({name: values[name] for name in filters})
        yield site.walk(f"{user}/contacts?{query}").contains(contact["id"])


@cases.add("GET /v1/users/{user}/matches, all", _BOOK.linear())
def matches(site: Site, size: int) -> Runs:
    _register_friends(site)
    user, _ = _book(site, size)
    while True:
        yield site.walk(f"{user}/matches?limit=1000").counts(size // _REGISTERED)


@cases.add("PATCH /v1/users/{user}/contacts/{id}", _BOOK)
def patch(site: Site, size: int) -> Runs:
    user, contacts = _book(site, size)
    while True:
        id_, change = site.random.choice(contacts)["id"], {"last_name": site.words(2)}
        yield site.ask(f"PATCH {user}/contacts/{id_}", change).has(id=id_, **change)


@cases.add("GET /v1/users/{user}/changes, one new", _BOOK)
def catch_up(site: Site, size: int) -> Runs:
    user, contacts = _book(site, size)
    reply = site.walk(f"{user}/changes?limit=1000")
    while True:
        id_, address = site.random.choice(contacts)["id"], site.words(4)
        site.ask(f"PATCH {user}/contacts/{id_}", {"address": address})
        reply = site.walk(f"{user}/changes?since={reply.json()['since']}")
        yield reply.contains(address)


@cases.add("POST /v1/users/{user}/contacts, one", _BOOK)
def create(site: Site, size: int) -> Runs:
    user, _ = _book(site, size)
    while True:
        contact = _contact(site, size)
        yield site.ask(f"POST {user}/contacts", contact, 201).has(**contact)


@cases.add("DELETE /v1/users/{user}/contacts/{id}", _BOOK)
def delete(site: Site, size: int) -> Runs:
    user, contacts = _book(site, size)
    for contact in contacts:
        path = f"{user}/contacts/{contact['id']}"
        yield site.delete(path)


@cases.add("DELETE /v1/users/{user}", _BOOK.linear())
def erase(site: Site, size: int) -> Runs:
    user, _ = _book(site, size)
    reply = site.ask(f"DELETE {user}", status=204)
    site.walk(f"{user}/contacts?limit=1000").counts(0)
    yield reply
