// The commands of `onehop migrate contacts`. Each checks the table and its columns before it changes
// anything, and throws with what the operator must do.
#pragma once

#include "onehop/store/contacts/stores.hpp"

namespace onehop::store::contacts {

// Where things stand, and what to run next.
Task<std::string> migration_status(Stores& stores);

// Ends when no instance is in another phase. After an interruption, run it again.
Task<> enter_phase(Stores& stores, Phase target);

struct BackfillOptions {
  std::int64_t rate = 10'000;  // contacts a second; 0 is no limit
  bool from_start = false;
  bool skip_bad_rows = false;
  std::size_t batch = 2000;  // contacts, though a user's are never divided
  Duration flight = longest_flight;
};
// Gives its summary.
Task<std::string> backfill(Stores& stores, BackfillOptions options, Progress& progress);

struct VerifyOptions {
  std::int64_t rate = 10'000;
  bool repair = false;
};
Task<std::string> verify(Stores& stores, VerifyOptions options, Progress& progress);

// What backfill and verify share.

// The state of a migration that is writing to both stores.
Task<MigrationState> expect_dual_writes(Stores& stores);
// Throws if dual writing has ended since `begun` was read. Otherwise makes the change, if there is one.
Task<> amend(Stores& stores, const MigrationState& begun, const std::function<void(MigrationState&)>& change);

// Consecutive users of the legacy table.
struct UserRange {
  std::string first;
  std::string last;
  std::size_t contacts;
};

// Pages through the legacy table by key, in ranges of about so many contacts.
class UserRanges {
 public:
  UserRanges(Stores& stores, std::size_t contacts, std::optional<std::string> after = {})
      : stores_(stores), contacts_(contacts), after_(std::move(after)) {}

  // Empty at the end.
  Task<std::vector<UserRange>> next();
  Task<std::uint64_t> estimate_contacts() const;

 private:
  Stores& stores_;
  std::size_t contacts_;
  std::optional<std::string> after_;
};

// Counts all that it is told of, and keeps the first few to show.
class Findings {
 public:
  void add(std::string line);
  std::size_t count() const { return count_; }
  // A line for each, indented, after a line break.
  std::string text() const;

 private:
  std::size_t count_ = 0;
  std::string shown_;
};

}  // namespace onehop::store::contacts
