#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onehop/async/task.hpp"
#include "onehop/net/address.hpp"
#include "onehop/net/timestamps.hpp"
#include "onehop/net/token.hpp"

namespace onehop::net {

// Files are PEM. The peer's chain and identity are always checked.
struct TlsOptions {
  bool enabled = false;
  std::string ca_file{};  // by default the system's authorities
  std::string certificate_file{};
  std::string key_file{};
  // The name that every node's certificate must carry. By default it must carry the name of the contact
  // point that was dialled, or else the node's address.
  std::string server_name{};
};

struct ConnectionOptions {
  std::string user{};
  std::string password{};
  TlsOptions tls{};
  bool lz4 = false;
  Duration connect_timeout = std::chrono::seconds(5);
  Duration heartbeat_interval = std::chrono::seconds(15);  // on an idle connection
  Duration heartbeat_timeout = std::chrono::seconds(15);
  std::size_t max_orphans = 1024;  // requests that were given up on and are still unanswered
};

// What the statement log shows. Any thread may change it at any time.
struct StatementLogSwitch {
  enum class Level { off, statements, trace };
  std::atomic<Level> level = Level::off;
  std::atomic<bool> values = false;
};

// Give each thread's Session a copy of the same options: copies share the last two members.
struct SessionOptions {
  std::vector<Address> contact_points{};
  ConnectionOptions connection{};
  std::string local_dc{};    // by default that of the first contact point that answers
  std::string local_rack{};  // replicas on this rack are asked first
  cql::Consistency consistency = cql::Consistency::local_quorum;
  // Above Cassandra's own limits for reads and writes, so that its more telling error arrives first.
  Duration request_timeout = std::chrono::seconds(12);
  bool hedging = true;
  std::size_t connections_per_node = 1;
  Duration refresh_interval = std::chrono::seconds(30);

  std::shared_ptr<Timestamps> timestamps = std::make_shared<Timestamps>();
  std::shared_ptr<StatementLogSwitch> statement_log = std::make_shared<StatementLogSwitch>();
};

// A node's host id.
using NodeId = cql::Uuid;

// What one request does differently from its session.
struct RequestOptions {
  std::optional<cql::Consistency> consistency{};
  // For conditional writes. By default LOCAL_SERIAL beside a LOCAL_ level, and SERIAL otherwise.
  std::optional<cql::Consistency> serial{};
  std::optional<WriteTime> timestamp{};
  // Covers preparing, retries and hedges.
  std::optional<Instant> deadline{};
  // Routes a statement whose partition key is not simply bound, such as one with IN.
  std::optional<Token> token{};
  // The replica to ask first, if it is healthy.
  std::optional<NodeId> prefer{};
};

}  // namespace onehop::net
