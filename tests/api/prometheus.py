"""Bodies for remote write and remote read."""

EQUALS, MATCHES = 0, 2
Matcher = tuple[str, int, str]


def varint(number: int) -> bytes:
    return (
        bytes([number])
        if number < 128
        else bytes([number & 127 | 128]) + varint(number >> 7)
    )


def snappy(plain: bytes) -> bytes:
    return varint(len(plain)) + b"\xfc" + (len(plain) - 1).to_bytes(4, "little") + plain


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def series(name: str, samples: int) -> bytes:
    """One series of a write, with every sample at time 0."""
    label = field(1, b"__name__") + field(2, name.encode())
    return field(1, field(1, label) + field(2, b"") * samples)


def query(*matchers: Matcher) -> bytes:
    """One query of a read, over the first day."""
    fields = (
        field(3, field(1, test) + field(2, label.encode()) + field(3, value.encode()))
        for label, test, value in matchers
    )
    return field(1, field(2, 86_400_000) + b"".join(fields))
