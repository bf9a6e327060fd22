#pragma once

#include "onehop/store/job.hpp"

namespace onehop::store {

// A job made of units, which can be killed at any moment and run again. A unit is recorded in Cassandra once
// its work has ended, and is skipped from then on; so its work must do no harm if it is repeated.
class ResumableJob {
 public:
  struct Tally {
    std::size_t done = 0;                           // in this run
    std::size_t skipped = 0;                        // because an earlier run did them
    std::map<std::string, std::string> failures{};  // by unit

    std::size_t seen() const { return done + skipped + failures.size(); }
  };

  struct Units {
    std::size_t count;
    std::function<std::string(std::size_t)> name;
    // Gives a note to keep with the record, such as what it counted.
    std::function<Task<std::string>(std::size_t)> work;
    // After each unit, with its note from this run or an earlier one, or with none if it failed.
    std::function<void(const std::optional<std::string>&)> ended;
  };

  // Jobs of one name share their records.
  ResumableJob(Database& database, std::string name) : database_(database), name_(std::move(name)) {}

  // Does the units that have no record, `width` at a time. One that fails does not stop the others.
  Task<> run(Units units, std::size_t width);
  const Tally& tally() const { return tally_; }

  // Single records, also for a position within a long scan.
  Task<std::optional<std::string>> recall(std::string unit) const;
  Task<> record(std::string unit, std::string note) const;

 private:
  Task<> run_unit(const Units& units, std::size_t index);

  Database& database_;
  std::string name_;
  Tally tally_;
  Query<std::tuple<std::string>(std::string_view, std::string_view)> select_{
      database_, "SELECT note FROM $.checkpoints WHERE job = ? AND unit = ?"};
  Write<std::string_view, std::string_view, std::string_view> insert_{
      database_, "UPDATE $.checkpoints SET note = ? WHERE job = ? AND unit = ?"};
};

}  // namespace onehop::store
