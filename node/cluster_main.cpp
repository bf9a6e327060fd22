// onehop-cluster: a throwaway Cassandra cluster on loopback, for benchmarks and experiments.

#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>

#include "onehop/node/cluster.hpp"
#include "onehop/node/heap.hpp"

namespace onehop::node {
namespace {

std::string check_setting(const std::string& text) {
  const auto equals = text.find('=');
  return equals == 0 || equals == std::string::npos ? "expected KEY=VALUE, not " + text : "";
}

ClusterOptions parse(CLI::App& app, int argc, char** argv) {
  ClusterOptions options{.quick = false};
  std::vector<int> sizes{1};
  std::size_t heap_bytes = 0;
  std::vector<std::string> settings;
  app.add_option("--dir", options.directory,
                 "An absent or empty directory for data and logs [a temporary one]");
  app.add_option("--nodes", sizes, "Nodes in each data centre, such as 3 or 3,3 [1]")
      ->delimiter(',')
      ->check(CLI::Range(1, 254));
  app.add_option("--heap", heap_bytes, "Each node's heap, such as 512M [the private node's, shared out]")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
  app.add_flag("--quick", options.quick, "Start sooner and run slower");
  app.add_flag_callback("--tls", [&] { options.tls = Tls::server; }, "Serve clients over TLS only");
  app.add_flag("--nodetool", options.nodetool, "Open JMX ports on loopback, without a password");
  app.add_option("--set", settings, "A setting for cassandra.yaml")
      ->type_name("KEY=VALUE")
      ->check(check_setting);
  app.parse(argc, argv);

  options.nodes = data_centres(sizes);
  options.heap_mib = app.count("--heap") > 0
                         ? heap_bytes >> 20
                         : std::max(options.heap_mib, default_heap_mib() / options.nodes.size());
  if (options.heap_mib < 128) throw CLI::ValidationError("--heap", "must be at least 128M");
  for (const auto& setting : settings) {
    const auto equals = setting.find('=');
    options.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return options;
}

boost::json::object describe(const Cluster& cluster) {
  boost::json::array nodes;
  for (const Node& node : cluster) {
    nodes.push_back(boost::json::object{{"address", node.address()},
                                        {"port", node.port()},
                                        {"dc", node.dc()},
                                        {"rack", node.rack()},
                                        {"pid", node.pid()}});
  }
  const std::string ca_file = cluster.access().ca_file;
  return {{"nodes", nodes},
          {"ca_file", ca_file.empty() ? boost::json::value() : boost::json::value(ca_file)}};
}

void run_until_signalled(const ClusterOptions& options) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM}) ::sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::stop_source stop;
  std::jthread watcher([&](const std::stop_token& unwinding) {
    const timespec moment{.tv_sec = 0, .tv_nsec = 100'000'000};
    while (!unwinding.stop_requested() && ::sigtimedwait(&signals, nullptr, &moment) < 0) {
    }
    stop.request_stop();
  });
  const Cluster cluster(options, stop.get_token());
  std::cout << describe(cluster) << '\n' << std::flush;
  watcher.join();
}

}  // namespace
}  // namespace onehop::node

int main(int argc, char** argv) try {
  CLI::App app(
      "Starts a Cassandra cluster, describes it in one line of JSON, and runs until SIGTERM or SIGINT.");
  try {
    onehop::node::run_until_signalled(onehop::node::parse(app, argc, argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
} catch (const std::exception& error) {
  std::cerr << "onehop-cluster: " << error.what() << '\n';
  return 1;
}
