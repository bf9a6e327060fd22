"""The routes of blobs."""

from functools import cache
from hashlib import sha256

from ..content import KIB
from .case import FLAT, PAGE, Cases, Runs, Scale
from .site import Site

cases = Cases()
_BLOB = Scale("KiB", 4, 1024, FLAT)
_BUCKET = Scale("blobs in the bucket", 10, 500, FLAT)


def fill(site: Site, blobs: int, size: int) -> str:
    """A new bucket's path. The blobs have between one and two times the size."""
    bucket = f"/v1/blobs/{site.new_name()}"
    sizes = site.random.choices(range(size, 2 * size), k=blobs)
    site.load([(f"POST {bucket}", site.file(size)) for size in sizes])
    return bucket


@cache
def _bucket(site: Site, blobs: int) -> str:
    return fill(site, blobs, KIB)


@cache
def _buckets(site: Site) -> None:
    lines = (f"POST /v1/blobs/{site.new_name()}" for _ in range(PAGE.sizes[-1]))
    site.load([(line, site.file(100)) for line in lines])


def _stored(site: Site, blob: bytes) -> str:
    return f"/v1/blobs/files/{site.ask('POST /v1/blobs/files', blob, 201).json()['id']}"


@cases.add("PUT /v1/blobs/{bucket}/{id}", _BLOB.linear(), "PUT /v1/blobs/files/{id}")
@cases.add("POST /v1/blobs/{bucket}", _BLOB.linear(), "POST /v1/blobs/files")
def upload(site: Site, kib: int, line: str) -> Runs:
    while True:
        blob = site.file(kib * KIB)
        id_ = sha256(blob).hexdigest()
        yield site.ask(line.format(id=id_), blob, 201).has(id=id_, size=len(blob))


@cases.add("GET /v1/blobs/{bucket}/{id}", _BLOB.linear())
def download(site: Site, kib: int) -> Runs:
    path = _stored(site, blob := site.file(kib * KIB))
    while True:
        yield site.ask(f"GET {path}").equals(blob)


@cases.add("GET /v1/blobs/{bucket}/{id}, its last KiB", _BLOB)
def download_range(site: Site, kib: int) -> Runs:
    path = _stored(site, blob := site.file(kib * KIB))
    while True:
        reply = site.ask(f"GET {path}", None, 206, headers={"Range": f"bytes=-{KIB}"})
        yield reply.equals(blob[-KIB:])


@cases.add("DELETE /v1/blobs/{bucket}/{id}", _BLOB)
def delete(site: Site, kib: int) -> Runs:
    path = _stored(site, site.file(kib * KIB))
    yield site.delete(path)


@cases.add("GET /v1/blobs", PAGE)
def list_buckets(site: Site, limit: int) -> Runs:
    _buckets(site)
    while True:
        yield site.walk(f"/v1/blobs?limit={limit}", limit).counts(limit)


@cases.add("GET /v1/blobs/{bucket}", PAGE)
def list_page(site: Site, limit: int) -> Runs:
    bucket = _bucket(site, _BUCKET.sizes[-1])
    while True:
        yield site.walk(f"{bucket}?limit={limit}", limit).counts(limit)


@cases.add("GET /v1/blobs/{bucket}, the first 100", _BUCKET)
def list_first(site: Site, blobs: int) -> Runs:
    bucket = _bucket(site, blobs)
    while True:
        yield site.walk(f"{bucket}?limit=100", 100).counts(min(blobs, 100))


@cases.add("DELETE /v1/blobs/{bucket}", _BUCKET.linear())
def empty(site: Site, blobs: int) -> Runs:
    bucket = _bucket(site, blobs)
    reply = site.ask(f"DELETE {bucket}?all=true", status=204)
    site.walk(f"{bucket}?limit=1000").counts(0)
    yield reply
