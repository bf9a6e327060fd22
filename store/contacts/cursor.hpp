#pragma once

#include "onehop/store/contacts/change.hpp"

namespace onehop::store::contacts {

// Where a list goes on. It means the same in SQL and in Cassandra, so it outlasts a change of phase.
struct Cursor {
  std::optional<Position> position{};
  // For the feed, which has a position too while it lists the contacts that there were at `seen`.
  Head seen{};
  net::WriteTime issued{};

  // `list` names the list, whose cursors no other takes.
  std::string encode(std::string_view list) const;
  // Throws Error.
  static Cursor decode(std::string_view list, const std::string& text);
};

}  // namespace onehop::store::contacts
