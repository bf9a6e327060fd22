"""The limits of docs/limits.md on what a search for series examines. No setting lowers them."""

import unittest
from collections.abc import Sequence

from prometheus import EQUALS, MATCHES, Matcher, query, snappy
from serving import FULL, CappedTest, Reply

SERIES_PER_WRITE = 10_000
# An exact label would narrow the search, and this does not.
SELECTS_NONE = ("n", MATCHES, "none")


@unittest.skipUnless(FULL, "writes 400,000 series")
class SearchLimits(CappedTest):
    def start_in(self, keyspace: str) -> None:
        # With so long a lease, the test is over before sealing begins.
        self.start(f"cassandra.keyspace={keyspace}", "cassandra.lease=60s")

    def write(self, all_series: Sequence[dict[str, object]]) -> None:
        for first in range(0, len(all_series), SERIES_PER_WRITE):
            some = all_series[first : first + SERIES_PER_WRITE]
            body = {"series": [one | {"points": [[0, 0]]} for one in some]}
            self.expect("200", self.server.send_json("POST /v1/series", body))

    def number(self, name: str, numbers: range) -> None:
        self.write([{"name": name, "labels": {"n": str(n)}} for n in numbers])

    def read(self, *matchers: Matcher) -> Reply:
        return self.server.ask("POST /api/v1/read", snappy(query(*matchers)))

    def expect_refusal(self, reply: Reply) -> None:
        self.expect("400 query-too-broad", reply)
        self.assertIn("look through", reply.json()["detail"])

    def test_series_of_one_name_and_of_several(self) -> None:
        self.start_in("many_series")
        one, both = ("__name__", EQUALS, "a"), ("__name__", MATCHES, "a|b")
        self.number("a", range(125_000))
        self.number("b", range(75_000))
        self.expect("200", self.read(both, SELECTS_NONE))
        self.number("b", range(75_000, 75_001))
        self.expect_refusal(self.read(both, SELECTS_NONE))

        self.expect("200", self.read(one, SELECTS_NONE))
        self.number("a", range(125_000, 132_000))
        self.expect_refusal(self.read(one, SELECTS_NONE))
        self.expect("200", self.read(one, ("n", EQUALS, "7")))

    def test_names(self) -> None:
        self.start_in("many_names")
        self.write([{"name": f"name{n}"} for n in range(200_000)])
        self.expect("200", self.read(("__name__", MATCHES, "name7")))
        self.write([{"name": "one_more"}])
        self.expect_refusal(self.read(("__name__", MATCHES, "name7")))
        self.expect("200", self.read(("__name__", EQUALS, "name7")))
