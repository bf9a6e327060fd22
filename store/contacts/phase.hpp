#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace onehop::store::contacts {

// Of a migration, in order. A keyspace without one is in the last.
enum class Phase { sql, dual, read_cassandra, cassandra };

inline constexpr std::array<std::string_view, 4> phase_names{"sql", "dual", "read-cassandra", "cassandra"};

inline std::string_view name_of(Phase phase) {
  return phase_names[static_cast<std::size_t>(phase)];
}

inline std::optional<Phase> phase_named(std::string_view name) {
  const auto* found = std::ranges::find(phase_names, name);
  return found == phase_names.end() ? std::nullopt : std::optional(Phase(found - phase_names.begin()));
}

inline Phase after(Phase phase) {
  return std::min(Phase(static_cast<int>(phase) + 1), Phase::cassandra);
}

}  // namespace onehop::store::contacts
