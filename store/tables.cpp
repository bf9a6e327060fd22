// Every table of every store. A released line never changes: a new version adds lines.
#include "onehop/store/schema.hpp"

namespace onehop::store {
namespace {

// Content is compressed before it is sent, so the node would only spend time on trying again.
constexpr std::string_view content = "AND compression = {'enabled': false}";

constexpr Table all_tables[] = {
    // See deletion.hpp.
    {1, "delete_slots",
     "part int, slot smallint, noticed bigint, deferred bigint, replayed bigint, PRIMARY KEY (part, slot)"},
    {1, "pending_deletes",
     "slot smallint, source text, key blob, time bigint, PRIMARY KEY (slot, source, key, time)"},

    // See blob/chunks.hpp, blob/record.hpp and blob/listing.hpp.
    {1, "chunks", "key blob PRIMARY KEY, data blob, touched bigint, condemned bigint", content},
    {1, "blobs", "key blob PRIMARY KEY, data blob", content},
    {1, "listing", "bucket text, prefix blob, id blob, size bigint, PRIMARY KEY ((bucket, prefix), id)"},
    {1, "buckets", "name text PRIMARY KEY, samples set<smallint>"},

    // See resumable.hpp.
    {1, "checkpoints", "job text, unit text, note text, PRIMARY KEY ((job, unit))"},

    // See series/log.hpp, claim.hpp and reclaimer.hpp. A row of these that comes back from the dead is
    // harmless.
    {1, "series_log",
     "shard tinyint, epoch bigint, time bigint, writer bigint, part int, data blob, "
     "PRIMARY KEY ((shard, epoch), time, writer, part)",
     "AND compression = {'enabled': false} AND gc_grace_seconds = 10800"},
    {1, "series_epochs",
     "shard tinyint, epoch bigint, writer bigint, points bigint, PRIMARY KEY (shard, epoch, writer)",
     "AND gc_grace_seconds = 10800"},
    {1, "series_doubts",
     "shard tinyint, stamp bigint, part bigint, blocks blob, PRIMARY KEY (shard, stamp, part)",
     "AND gc_grace_seconds = 10800"},
    {1, "series_shards",
     "shard tinyint PRIMARY KEY, stamp bigint, held_until bigint, frozen bigint, sealed bigint, "
     "committed bigint, series int"},
    // See series/archive.hpp. Read repair could spread some pieces of a split segment without the others.
    {1, "series_segments", "series blob, until bigint, data blob, PRIMARY KEY (series, until)",
     "AND read_repair = 'NONE'"},
    {1, "series_blocks", "key blob PRIMARY KEY, data blob", content},
    {1, "series_rollups",
     "series blob, tier tinyint, start bigint, min double, max double, sum double, count bigint, "
     "PRIMARY KEY (series, tier, start)"},
    // See series/catalog.hpp and registrar.hpp.
    {1, "series_names", "name text PRIMARY KEY"},
    {1, "series_index",
     "name text, shard tinyint, term bigint, id blob, key blob, PRIMARY KEY ((name, shard), term, id)"},
    {1, "series_notices", "part int, slot smallint, until bigint, PRIMARY KEY (part, slot)"},
};

}  // namespace

std::span<const Table> tables() {
  return all_tables;
}

}  // namespace onehop::store
