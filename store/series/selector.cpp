#include "onehop/store/series/selector.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include "onehop/store/error.hpp"

namespace onehop::store::series {

Matcher::Matcher(std::string_view label, Test test, std::string_view value)
    : label_(label), test_(test), value_(value) {
  if (test == Test::equal || test == Test::not_equal) return;
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(1 << 20);
  pattern_ = std::make_shared<RE2>(value_, options);
  if (!pattern_->ok())
    throw Error(Failure::bad_name,
                fmt::format("the pattern for '{:.64}' is bad: {:.200}", label, pattern_->error()));
}

bool Matcher::accepts(std::string_view value) const {
  const bool same = pattern_ ? RE2::FullMatch({value.data(), value.size()}, *pattern_) : value == value_;
  return same == (test_ == Test::equal || test_ == Test::matches);
}

std::optional<Label> Matcher::required() const {
  return test_ == Test::equal && !value_.empty() ? std::optional(Label{label_, value_}) : std::nullopt;
}

bool selects(const Selector& selector, std::string_view key) {
  std::vector<Label> labels = labels_of(key);
  labels.push_back({name_label, name_of(key)});
  return std::ranges::all_of(selector, [&](const Matcher& matcher) {
    const auto label = std::ranges::find(labels, std::string_view(matcher.label()), &Label::name);
    return matcher.accepts(label == labels.end() ? "" : label->value);
  });
}

}  // namespace onehop::store::series
