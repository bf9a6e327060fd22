#pragma once

#include <string>
#include <string_view>

#include "onehop/proto_v4/scalars.hpp"

namespace onehop::store::indexes {

using Id = cql::Uuid;

// The keys that a scan has still to visit, from `low` up to but without `high`. At first, all.
class Range {
 public:
  Range();

  // Each narrows it.
  Range& from(std::string_view key);
  Range& after(std::string_view key);
  Range& before(std::string_view key);
  Range& with_prefix(std::string_view prefix);

  const std::string& low() const { return low_; }
  const std::string& high() const { return high_; }
  bool empty() const { return low_ >= high_; }

  // A cursor is the last key visited, behind a check that ties it to one index and one direction.
  std::string cursor_at(const Id& index, std::string_view key) const;
  // Throws Error for a cursor from anywhere else.
  void resume(const Id& index, std::string_view cursor);

  bool reverse = false;

 private:
  std::string low_;
  std::string high_;
};

}  // namespace onehop::store::indexes
