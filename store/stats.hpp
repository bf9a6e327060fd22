#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace onehop::store {

// One thread's figures for /metrics. A store asks for each of its own once, and keeps the reference.
class Stats {
 public:
  using Labels = std::map<std::string, std::string>;
  enum class Kind { counter, gauge };
  struct Family {
    Kind kind;
    std::string help;
    std::map<Labels, std::int64_t> values{};
  };

  std::int64_t& counter(const std::string& name, const std::string& help, const Labels& labels = {}) {
    return families_.try_emplace(name, Family{Kind::counter, help}).first->second.values[labels];
  }
  // Like counters, gauges are added up over the threads.
  std::int64_t& gauge(const std::string& name, const std::string& help, const Labels& labels = {}) {
    return families_.try_emplace(name, Family{Kind::gauge, help}).first->second.values[labels];
  }

  const std::map<std::string, Family>& families() const { return families_; }
  std::int64_t value(const std::string& name, const Labels& labels = {}) const {
    return families_.at(name).values.at(labels);
  }

 private:
  std::map<std::string, Family> families_;
};

}  // namespace onehop::store
