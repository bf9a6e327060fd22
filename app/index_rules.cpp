#include "onehop/app/index_rules.hpp"

#include "onehop/store/schema.hpp"

namespace onehop::app {
namespace {

using store::indexes::Home;
using store::indexes::Rule;

void require(bool condition, std::size_t position, std::string_view fault) {
  if (!condition) throw std::invalid_argument(fmt::format("rule {} {}", position + 1, fault));
}

bool is_free_table_name(const std::string& name) {
  const auto ours = store::tables();
  return store::is_identifier(name) && name.front() >= 'a' &&
         std::ranges::none_of(name, [](char c) { return c >= 'A' && c <= 'Z'; }) &&
         (name == Home().table || std::ranges::find(ours, name, &store::Table::name) == ours.end());
}

Rule parse_rule(const toml::node& node, std::size_t position) {
  require(node.is_table(), position, R"(must be like {prefix = "meta-", table = "meta"})");
  Rule rule;
  const std::map<std::string_view, std::string*> fields{
      {"prefix", &rule.prefix}, {"table", &rule.home.table}, {"keyspace", &rule.home.keyspace}};
  for (const auto& [name, value] : *node.as_table()) {
    require(fields.contains(name.str()) && value.is_string(), position,
            fmt::format("has '{}', and takes only the texts prefix, table and keyspace", name.str()));
    *fields.at(name.str()) = value.as_string()->get();
  }
  const std::string& keyspace = rule.home.keyspace;
  require(node.as_table()->contains("prefix"), position, "needs a prefix");
  require(is_free_table_name(rule.home.table), position,
          "needs a table name of 1 to 48 small letters, digits and underscores that starts with a letter and "
          "that onehop does not use");
  require(keyspace.empty() || (store::is_identifier(keyspace) && !keyspace.starts_with("system")), position,
          "needs a keyspace name of 1 to 48 letters, digits and underscores, not a system one");
  return rule;
}

}  // namespace

Assign index_rules(std::vector<Rule>& target) {
  return [&target](const Value& value) {
    if (!value.node.is_array())
      throw std::invalid_argument(R"(must be an array such as [{prefix = "meta-", table = "meta"}])");
    target.clear();
    for (const toml::node& node : *value.node.as_array()) {
      Rule rule = parse_rule(node, target.size());
      require(std::ranges::find(target, rule.prefix, &Rule::prefix) == target.end(), target.size(),
              "repeats the prefix of an earlier one");
      target.push_back(std::move(rule));
    }
  };
}

}  // namespace onehop::app
