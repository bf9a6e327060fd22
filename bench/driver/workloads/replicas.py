"""What a read costs the cluster, by Cassandra's own counters."""

from ..cassandra import Node
from ..content import MIB, Corpus
from ..model import SUBJECT, Metric, Sample, Trials
from ..servers import Contender
from ..stage import Stage

_ROWS_PER_BLOB = 5  # Of 1 MiB: its own row and four chunks.


def replica_reads(contender: Contender, stage: Stage) -> Trials:
    corpus = Corpus(MIB, count=40)
    server = contender(stage)
    server.store(corpus)
    nodes = stage.cluster.nodes
    remote = [
        node for node in nodes if node.data_centre != stage.cluster.contact.data_centre
    ]

    def trial() -> Sample:
        before = counters()
        with server.client() as client:
            for path, blob in corpus.blobs.items():
                client.download(path, blob)
        rows = len(corpus.blobs) * _ROWS_PER_BLOB
        per_row = {
            node: (count - before[node]) / rows for node, count in counters().items()
        }
        return {
            Metric.REPLICA_READS: sum(per_row.values()),
            Metric.REMOTE_READS: sum(per_row[node] for node in remote),
        }

    def counters() -> dict[Node, int]:
        tables = ("blobs", "chunks")
        return {
            node: sum(node.local_reads(server.keyspace, table) for table in tables)
            for node in nodes
        }

    return {SUBJECT: trial}
