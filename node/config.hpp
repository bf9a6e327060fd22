#pragma once

#include <map>
#include <optional>

#include "onehop/node/access.hpp"
#include "onehop/node/installation.hpp"

namespace onehop::node {

// Top-level keys of cassandra.yaml, each with its value as one line of YAML.
using Settings = std::map<std::string, std::string>;

inline constexpr std::string_view log_name = "cassandra.log";

struct Placement {
  std::string dc = "dc1";
  std::string rack = "rack1";
};

struct NodeConfig {
  std::filesystem::path directory{};  // Receives conf/, data/ and cassandra.log.
  Access access{};                    // Where the node listens, and how we log in to it.
  std::string cluster_name = "onehop";
  Placement placement{};
  std::uint16_t storage_port = 0;    // For the other nodes, which all use the same.
  std::vector<std::string> seeds{};  // Their addresses; by default its own.
  // Streams its ranges from the other nodes, and so must join alone.
  bool bootstrap = false;
  std::optional<std::uint16_t> jmx_port{};  // It has no password, so it is for tests.
  std::size_t heap_mib = 512;
  // Halves the time to start, at the price of much of the node's speed.
  bool quick = false;
  Settings settings{};                              // Replace or add to our own.
  std::map<std::string, std::string> properties{};  // The same for the JVM's -D flags.
  std::optional<int> shared_descriptor{};           // Stays open until the JVM has died.
};

// Writes conf/, which the two command lines read. They are to be run in the node's directory.
void write_conf(const Installation& installation, const NodeConfig& config);
std::vector<std::string> daemon_argv(const Installation& installation, const NodeConfig& config);
std::vector<std::string> nodetool_argv(const Installation& installation, const NodeConfig& config);

// The text as a YAML scalar, whatever it holds.
std::string yaml_string(std::string_view text);

}  // namespace onehop::node
