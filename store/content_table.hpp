#pragma once

#include "onehop/store/coalescer.hpp"
#include "onehop/store/database.hpp"

namespace onehop::store {

// A table of immutable content, `key blob PRIMARY KEY, data blob`, and the one home of the read rule:
//
//   An answer from one replica never contradicts an acknowledged write or delete.
//
// A key has only one possible value, so any replica that has it is right, unless it has been deleted: the
// DeleteView says when that cannot be ruled out. A replica that lacks the key proves nothing, so only the
// regular level may say "not found".
class ContentTable {
 public:
  struct Traits {
    bool deletable;   // by users, through a Deletion. Otherwise rows go only once nothing refers to them.
    bool small_rows;  // Reads of different keys then share a request.
  };

  ContentTable(Database& database, std::string name, Traits traits);

  enum class Keep : bool { no, yes };  // in the cache
  // `key` must stay valid until it ends. Throws if the read fails, and never takes that for absence.
  Task<std::optional<Bytes>> read(std::string_view key, Keep keep = Keep::yes);

  // `sealed` comes from seal().
  Task<> write(std::string_view key, std::string_view sealed, net::WriteTime time) const;

  const std::string& name() const { return name_; }

 private:
  struct Row {
    std::string_view key;
    std::optional<Bytes> data;
  };
  struct Lookup {
    std::string_view key;
    net::Token token;
    Instant deadline;
    std::optional<net::NodeId> replica{};
    std::optional<Bytes> sealed{};
  };
  struct Counters {
    Counters(Stats& stats, const std::string& table);
    std::int64_t &cached, &hits, &misses, &errors, &fallbacks, &direct;
  };
  // Small rows share a request by replica, large ones only by key.
  using Lane = std::variant<net::NodeId, net::Token>;

  std::optional<Bytes> cached(std::string_view key, DeleteView::Slot slot, Instant now);
  Task<std::optional<Bytes>> read_one_replica(Lookup& lookup);
  Task<> ask_replica(std::span<Lookup* const> lookups);
  Task<std::optional<Bytes>> read_regular(const Lookup& lookup);

  Database& database_;
  std::string name_;
  Traits traits_;
  Counters stats_;
  Query<Row(std::span<const std::string_view>)> select_;
  Write<std::string_view, std::string_view> insert_;
  Coalescer<Lane, Lookup> first_attempts_;
};

}  // namespace onehop::store
