"""The routes of indexes."""

from functools import cache

from ..index_client import Index, Request, batches
from .case import FLAT, LINEAR, PAGE, Cases, Runs, Scale, Timed
from .site import Site

cases = Cases()
INDEX = Scale("pairs in the index", 100, 10_000, FLAT)
_BATCH = Scale("keys", 1, 100, LINEAR)
_VALUE = Scale("bytes in the value", 10, 1000, LINEAR)


def fill(site: Site, index: Index) -> Index:
    site.client.ask(f"PUT {_path(index)}")
    puts = map(index.put, batches(range(index.pairs)))
    site.load([(f"POST {put.path}", put.body.encode()) for put in puts])
    return index


@cache
def _index(site: Site, pairs: int) -> Index:
    return fill(site, Index(site.new_name(), pairs))


@cache
def _indexes(site: Site) -> None:
    names = (site.new_name() for _ in range(PAGE.sizes[-1]))
    site.load([(f"PUT /v1/indexes/{name}", None) for name in names])


def _path(index: Index) -> str:
    return f"/v1/indexes/{index.name}"


def _read(site: Site, index: Index, request: Request) -> Timed:
    reply = site.ask(f"{request.method} {request.path}", request.body.encode() or None)
    if isinstance(request.expected, bytes):
        return reply.equals(request.expected)
    return reply.has(items=list(map(index.item, request.expected)))


@cases.add("PUT /v1/indexes/{index}", None)
def create(site: Site) -> Runs:
    while True:
        path = f"/v1/indexes/{site.new_name()}"
        reply = site.ask(f"PUT {path}", status=201)
        site.ask(f"GET {path}")
        yield reply


@cases.add("GET /v1/indexes", PAGE)
def list_indexes(site: Site, limit: int) -> Runs:
    _indexes(site)
    while True:
        yield site.walk(f"/v1/indexes?limit={limit}", limit).counts(limit)


@cases.add("GET /v1/indexes/{index}", INDEX)
def describe(site: Site, pairs: int) -> Runs:
    index = _index(site, pairs)
    while True:
        yield site.ask(f"GET {_path(index)}").has(name=index.name)


@cases.add("GET /v1/indexes/{index}/keys/{key}", INDEX)
def get(site: Site, pairs: int) -> Runs:
    index = _index(site, pairs)
    while True:
        yield _read(site, index, index.get(site.random.randrange(pairs)))


@cases.add("POST /v1/indexes/{index}/get", _BATCH)
def get_batch(site: Site, keys: int) -> Runs:
    index = _index(site, INDEX.sizes[-1])
    while True:
        numbers = site.random.sample(range(index.pairs), keys)
        yield _read(site, index, index.get_all(numbers))


def _scan(site: Site, pairs: int, limit: int) -> Runs:
    index = _index(site, pairs)
    while True:
        first = site.random.randint(0, pairs - limit)
        yield _read(site, index, index.next(first, limit))


@cases.add("GET /v1/indexes/{index}/keys", PAGE)
def scan_page(site: Site, limit: int) -> Runs:
    return _scan(site, INDEX.sizes[-1], limit)


@cases.add("GET /v1/indexes/{index}/keys, 100 from anywhere", INDEX)
def scan_anywhere(site: Site, pairs: int) -> Runs:
    return _scan(site, pairs, 100)


@cases.add("PUT /v1/indexes/{index}/keys/{key}", _VALUE)
def put(site: Site, size: int) -> Runs:
    index = _index(site, INDEX.usual)
    while True:
        path, value = f"{_path(index)}/keys/{site.words(4, '%2F')}", site.file(size)
        reply = site.ask(f"PUT {path}", value, 204)
        site.ask(f"GET {path}").equals(value)
        yield reply


@cases.add("POST /v1/indexes/{index}/batch", _BATCH)
def put_batch(site: Site, keys: int) -> Runs:
    index = _index(site, INDEX.usual)
    while True:
        numbers = site.random.sample(range(index.pairs, 10**9), keys)
        request = index.put(numbers)
        reply = site.ask(f"POST {request.path}", request.body.encode(), 204)
        _read(site, index, index.get_all(numbers))
        yield reply


@cases.add("DELETE /v1/indexes/{index}/keys/{key}", INDEX)
def delete(site: Site, pairs: int) -> Runs:
    index = _index(site, pairs)
    for number in site.random.sample(range(pairs), pairs):
        path = index.get(number).path
        yield site.delete(path)


@cases.add("DELETE /v1/indexes/{index}", INDEX)
def drop(site: Site, pairs: int) -> Runs:
    path = _path(_index(site, pairs))
    yield site.delete(path)
