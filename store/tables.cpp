// Every table of every store. A released line never changes: a new version adds lines.
#include "onehop/store/schema.hpp"

namespace onehop::store {
namespace {

// Content is compressed before it is sent, so the node would only spend time on trying again.
constexpr std::string_view content = "AND compression = {'enabled': false}";
constexpr std::string_view contact_lookup =
    "user text, key blob, id blob, copy blob, PRIMARY KEY (user, key, id)";

constexpr Table all_tables[] = {
    // See deletion.hpp.
    {1, "delete_slots",
     "part int, slot smallint, noticed bigint, deferred bigint, replayed bigint, PRIMARY KEY (part, slot)"},
    {1, "pending_deletes",
     "slot smallint, source text, key blob, time bigint, PRIMARY KEY (slot, source, key, time)"},

    // See index/catalog.hpp and index/pairs.hpp. Read repair would copy the part of a failed batch that a
    // read met to other replicas. Levelled compaction keeps a key in few files.
    {1, "indexes",
     "name text PRIMARY KEY, id uuid, home_keyspace text, home_table text, dropping boolean, pairs bigint, "
     "bytes bigint"},
    {1, "index_pairs", "id uuid, key blob, cell blob, PRIMARY KEY (id, key)",
     "AND read_repair = 'NONE' AND compaction = {'class': 'LeveledCompactionStrategy'} "
     "AND bloom_filter_fp_chance = 0.01 AND compression = {'enabled': false}"},

    // See blob/chunks.hpp, blob/record.hpp and blob/listing.hpp.
    {1, "chunks", "key blob PRIMARY KEY, data blob, stored_in text, condemned bigint", content},
    {1, "blobs", "key blob PRIMARY KEY, data blob", content},
    {1, "listing", "bucket text, prefix blob, id blob, size bigint, PRIMARY KEY ((bucket, prefix), id)"},
    {1, "buckets", "name text PRIMARY KEY, samples set<smallint>"},

    // See gc/holds.hpp. Every scan passes over its tombstones, and a hold that comes back only lapses later.
    {1, "holds", "key uuid, item blob, lapses bigint, PRIMARY KEY (key, item)",
     "AND gc_grace_seconds = 10800"},

    // See mail/record.hpp, mail/mailboxes.hpp, mail/filings.hpp and mail/shelves.hpp.
    {1, "messages", "key blob PRIMARY KEY, data blob"},
    {1, "attachments", "key blob PRIMARY KEY, data blob"},
    {1, "mailboxes",
     "path text, generation int, members frozen<tuple<list<text>, list<text>>>, deleted boolean, "
     "PRIMARY KEY (path, generation)",
     "AND CLUSTERING ORDER BY (generation DESC)"},
    {1, "user_mailboxes",
     "user text, path text, generation int, current boolean, PRIMARY KEY (user, path, generation)"},
    {1, "filings",
     "message blob, path text, generation int, filed boolean, received bigint, shelf int, "
     "PRIMARY KEY (message, path, generation)"},
    {1, "shelves",
     "path text, generation int, period int, shelf int, PRIMARY KEY ((path, generation), period, shelf)",
     "AND CLUSTERING ORDER BY (period DESC, shelf DESC)"},
    {1, "shelf_entries",
     "path text, generation int, period int, shelf int, received bigint, message blob, "
     "PRIMARY KEY ((path, generation, period, shelf), received, message)",
     "AND CLUSTERING ORDER BY (received DESC, message DESC)"},

    // See resumable.hpp.
    {2, "checkpoints", "job text, unit text, note text, PRIMARY KEY ((job, unit))"},

    // See series/log.hpp, claim.hpp and reclaimer.hpp. A row of these that comes back from the dead is
    // harmless.
    {2, "series_log",
     "shard tinyint, epoch bigint, time bigint, writer bigint, part int, data blob, "
     "PRIMARY KEY ((shard, epoch), time, writer, part)",
     "AND compression = {'enabled': false} AND gc_grace_seconds = 10800"},
    {2, "series_epochs",
     "shard tinyint, epoch bigint, writer bigint, points bigint, PRIMARY KEY (shard, epoch, writer)",
     "AND gc_grace_seconds = 10800"},
    {2, "series_doubts",
     "shard tinyint, stamp bigint, part bigint, blocks blob, PRIMARY KEY (shard, stamp, part)",
     "AND gc_grace_seconds = 10800"},
    {2, "series_shards",
     "shard tinyint PRIMARY KEY, stamp bigint, held_until bigint, frozen bigint, sealed bigint, "
     "committed bigint, series int"},
    // See series/archive.hpp. Read repair could spread some pieces of a split segment without the others.
    {2, "series_segments", "series blob, until bigint, data blob, PRIMARY KEY (series, until)",
     "AND read_repair = 'NONE'"},
    {2, "series_blocks", "key blob PRIMARY KEY, data blob", content},
    {2, "series_rollups",
     "series blob, tier tinyint, start bigint, min double, max double, sum double, count bigint, "
     "PRIMARY KEY (series, tier, start)"},
    // See series/catalog.hpp and registrar.hpp.
    {2, "series_names", "name text PRIMARY KEY"},
    {2, "series_index",
     "name text, shard tinyint, term bigint, id blob, key blob, PRIMARY KEY ((name, shard), term, id)"},
    {2, "series_notices", "part int, slot smallint, until bigint, PRIMARY KEY (part, slot)"},

    // See contacts/rows.hpp, journal.hpp, users.hpp and stores.hpp.
    {2, "contacts",
     "user text, id blob, modified timestamp, first_name text, middle_name text, last_name text, "
     "birthday text, address text, gender text, avatar text, linked_user text, phones frozen<list<text>>, "
     "emails frozen<list<text>>, profiles frozen<list<text>>, PRIMARY KEY ((user, id))"},
    {2, "contacts_by_user", contact_lookup},
    {2, "contacts_by_name", contact_lookup},
    {2, "contacts_by_profile", contact_lookup},
    {2, "contacts_by_linked_user", contact_lookup},
    {2, "contacts_by_identifier", contact_lookup},
    {2, "contact_changes",
     "user text, month int, sequence bigint, id blob, writer bigint, PRIMARY KEY ((user, month), sequence)"},
    {2, "contact_books",
     "user text PRIMARY KEY, committed bigint, pending blob, size bigint, applied bigint"},
    {2, "contact_users",
     "user text PRIMARY KEY, region text, phones frozen<list<text>>, emails frozen<list<text>>, "
     "identifiers frozen<set<text>>"},
    {2, "contact_directory", "identifier text, user text, listed boolean, PRIMARY KEY (identifier, user)"},
    {2, "contact_migration",
     "part int PRIMARY KEY, phase text, from_sql boolean, past bigint, run bigint, backfilled boolean, "
     "verified boolean, revision bigint"},
};

}  // namespace

std::span<const Table> tables() {
  return all_tables;
}

}  // namespace onehop::store
