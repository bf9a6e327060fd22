#include "onehop/node/config.hpp"

#include <cstring>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "onehop/node/files.hpp"

namespace onehop::node {
namespace {

constexpr std::string_view node_logging = R"(<configuration>
  <appender name="file" class="ch.qos.logback.core.rolling.RollingFileAppender">
    <file>{0}</file>
    <rollingPolicy class="ch.qos.logback.core.rolling.FixedWindowRollingPolicy">
      <fileNamePattern>{0}.%i</fileNamePattern>
      <maxIndex>2</maxIndex>
    </rollingPolicy>
    <triggeringPolicy class="ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy">
      <maxFileSize>20MB</maxFileSize>
    </triggeringPolicy>
    <encoder><pattern>%-5level %date [%thread] %logger{{0}}: %msg%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="file"/></root>
</configuration>
)";

Settings base_settings(const NodeConfig& config) {
  const auto& host = config.access.host;
  const auto seeds = config.seeds.empty() ? host : fmt::to_string(fmt::join(config.seeds, ","));
  return {
      {"cluster_name", yaml_string(config.cluster_name)},
      {"partitioner", "org.apache.cassandra.dht.Murmur3Partitioner"},
      {"endpoint_snitch", "GossipingPropertyFileSnitch"},
      {"listen_address", host},
      {"rpc_address", host},
      {"native_transport_port", std::to_string(config.access.port)},
      {"storage_port", std::to_string(config.storage_port)},
      {"seed_provider",
       fmt::format(
           "[{{class_name: org.apache.cassandra.locator.SimpleSeedProvider, parameters: [{{seeds: {}}}]}}]",
           yaml_string(seeds))},
      {"num_tokens", "1"},
      {"auto_bootstrap", config.bootstrap ? "true" : "false"},
      {"block_for_peers_timeout_in_secs", "-1"},
      // The default syncs every ten seconds, so a node with no replica would lose acknowledged writes.
      {"commitlog_sync", "batch"},
      // A dead node is noticed and started again; one that has only stopped serving is not.
      {"commit_failure_policy", "die"},
      // Or the collector would copy every blob that is written.
      {"memtable_allocation_type", "offheap_objects"},
      // A read of one row scans a block of this size in its partition. The default is 64 KiB.
      {"column_index_size", "4KiB"},
      {"auto_snapshot", "false"},
  };
}

// Writing the commit log past the page cache spares the node a fault for each page. Before 5.0.5 such writes
// were not synced (CASSANDRA-20692). Their buffers take up to 96 MiB of a limit as large as the heap.
bool suits_direct_commit_log(const Installation& installation, const NodeConfig& config) {
  return ::strverscmp(installation.version.c_str(), "5.0.5") >= 0 && config.heap_mib >= 512 &&
         takes_small_direct_writes(config.directory);
}

std::string cassandra_yaml(const Installation& installation, const NodeConfig& config) {
  Settings settings = config.settings;
  settings.merge(base_settings(config));
  if (suits_direct_commit_log(installation, config)) settings.emplace("commitlog_disk_access_mode", "direct");
  std::string yaml = "# Written anew at each start.\n";
  for (const auto& [key, value] : settings) yaml += fmt::format("{}: {}\n", key, value);
  return yaml;
}

}  // namespace

void write_conf(const Installation& installation, const NodeConfig& config) {
  const auto conf = config.directory / "conf";
  make_private_directory(conf);
  write_file(conf / "cassandra.yaml", cassandra_yaml(installation, config));
  write_file(conf / "cassandra-rackdc.properties",
             fmt::format("dc={}\nrack={}\n", config.placement.dc, config.placement.rack));
  write_file(conf / "logback.xml", fmt::format(node_logging, log_name));
  write_file(conf / "logback-tools.xml", "<configuration><root level=\"OFF\"/></configuration>\n");
}

std::string yaml_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));  // JSON is YAML.
}

}  // namespace onehop::node
