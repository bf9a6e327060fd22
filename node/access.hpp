#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace onehop::node {

// All that a client needs to reach a node. What the node does not ask for is empty.
struct Access {
  std::string host{};
  std::uint16_t port = 0;
  std::string user{};
  std::string password{};
  // In PEM. The node speaks TLS if there is a CA; the other two are the client's own.
  std::filesystem::path ca_file{};
  std::filesystem::path certificate_file{};
  std::filesystem::path key_file{};

  // Runs one statement on a new connection: the bytes of each row's first column. Throws net::Error.
  std::vector<std::string> query(std::string_view cql) const;
};

}  // namespace onehop::node
