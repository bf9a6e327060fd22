#pragma once

#include <memory>

#include "onehop/store/series/key.hpp"

namespace re2 {
class RE2;
}

namespace onehop::store::series {

// A condition on one label, as Prometheus has them: `__name__` is the series' name, a missing label is the
// empty text, and a pattern must match the whole value.
class Matcher {
 public:
  enum class Test { equal, not_equal, matches, not_matches };

  // Throws Error for a pattern that RE2 does not take.
  Matcher(std::string_view label, Test test, std::string_view value);

  bool accepts(std::string_view value) const;
  bool is_on_name() const { return label_ == name_label; }
  // The label that every series which passes must have, if there is one.
  std::optional<Label> required() const;

  const std::string& label() const { return label_; }

 private:
  std::string label_;
  Test test_;
  std::string value_;
  std::shared_ptr<const re2::RE2> pattern_;
};

// Selects the series that pass every matcher.
using Selector = std::vector<Matcher>;
bool selects(const Selector& selector, std::string_view key);

}  // namespace onehop::store::series
