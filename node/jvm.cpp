// The command lines that config.hpp declares.

#include <array>

#include <fmt/core.h>

#include "onehop/node/config.hpp"
#include "onehop/node/error.hpp"

namespace onehop::node {
namespace {

// The parts of the JDK that Cassandra and its libraries reach into.
constexpr std::array opened_packages{
    "java.base/java.io",
    "java.base/java.lang",
    "java.base/java.lang.module",
    "java.base/java.lang.ref",
    "java.base/java.lang.reflect",
    "java.base/java.math",
    "java.base/java.net",
    "java.base/java.nio",
    "java.base/java.util",
    "java.base/java.util.concurrent",
    "java.base/java.util.concurrent.atomic",
    "java.base/jdk.internal.loader",
    "java.base/jdk.internal.math",
    "java.base/jdk.internal.misc",
    "java.base/jdk.internal.module",
    "java.base/jdk.internal.ref",
    "java.base/jdk.internal.reflect",
    "java.base/jdk.internal.util.jar",
    "java.base/sun.nio.ch",
    "java.management.rmi/com.sun.jmx.remote.internal.rmi",
    "java.rmi/sun.rmi.registry",
    "java.rmi/sun.rmi.server",
    "java.sql/java.sql",
    "jdk.management/com.sun.management.internal",
    "jdk.unsupported/sun.misc",
};

std::vector<std::string> java(const Installation& installation, const NodeConfig& config, bool quick) {
  std::vector<std::string> argv{installation.java, "-cp", "conf:" + (installation.jars / "*").string(),
                                "-Djava.io.tmpdir=" + (config.directory / "tmp").string(),
                                "-Djava.net.preferIPv4Stack=true",
                                // Or every killed JVM leaves a file in /tmp.
                                "-XX:+PerfDisableSharedMem"};
  for (const char* package : opened_packages)
    argv.push_back(fmt::format("--add-opens={}=ALL-UNNAMED", package));
  if (quick) {
    argv.insert(argv.end(), {"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"});
  } else {
    // G1's barriers and concurrent threads take cores that a small machine needs for requests.
    argv.emplace_back("-XX:+UseParallelGC");
  }
  return argv;
}

std::map<std::string, std::string> daemon_properties(const NodeConfig& config) {
  auto properties = config.properties;
  properties.insert({
      {"cassandra-foreground", "yes"},
      {"cassandra.storagedir", config.directory / "data"},
      {"cassandra.superuser_setup_delay_ms", "200"},
      {"cassandra.shutdown_announce_in_ms", "0"},
      // Our passwords are random, so a slow hash would only slow every new connection.
      {"cassandra.auth_bcrypt_gensalt_log2_rounds", "4"},
      {"chronicle.analytics.disable", "true"},  // A dependency reports its use over the network otherwise.
      {"io.netty.tryReflectionSetAccessible", "true"},
      {"jdk.attach.allowAttachSelf", "true"},
  });
  if (config.bootstrap) {
    properties.emplace("cassandra.ring_delay_ms", "5000");
  } else {
    // We chose its address and its place, so it need not ask the others first, and all can start at once.
    properties.emplace("cassandra.allow_unsafe_join", "true");
    properties.emplace("cassandra.skip_wait_for_gossip_to_settle", "0");
  }
  if (config.jmx_port) properties.emplace("cassandra.jmx.local.port", std::to_string(*config.jmx_port));
  return properties;
}

}  // namespace

std::vector<std::string> daemon_argv(const Installation& installation, const NodeConfig& config) {
  auto argv = java(installation, config, config.quick);
  argv.insert(argv.end(), {fmt::format("-Xms{}m", config.heap_mib), fmt::format("-Xmx{}m", config.heap_mib),
                           "-XX:+ExitOnOutOfMemoryError", "-javaagent:" + installation.agent().string()});
  for (const auto& [name, value] : daemon_properties(config))
    argv.push_back(fmt::format("-D{}={}", name, value));
  argv.emplace_back("org.apache.cassandra.service.CassandraDaemon");
  return argv;
}

std::vector<std::string> nodetool_argv(const Installation& installation, const NodeConfig& config) {
  if (!config.jmx_port) throw Error("nodetool needs a JMX port; set ClusterOptions::nodetool");
  auto argv = java(installation, config, /*quick=*/true);
  argv.insert(argv.end(), {"-Xmx128m", "-Dlogback.configurationFile=conf/logback-tools.xml",
                           "-Duser.home=" + config.directory.string(),  // It keeps a history there.
                           "org.apache.cassandra.tools.NodeTool", "-p", std::to_string(*config.jmx_port)});
  return argv;
}

}  // namespace onehop::node
