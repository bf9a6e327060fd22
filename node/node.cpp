#include "onehop/node/node.hpp"

#include <csignal>

#include <fmt/format.h>

#include "onehop/net/error.hpp"
#include "onehop/node/error.hpp"
#include "onehop/node/files.hpp"
#include "onehop/node/log.hpp"
#include "onehop/node/ports.hpp"

namespace onehop::node {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Node::Node(Installation installation, NodeConfig config)
    : installation_(std::move(installation)), config_(std::move(config)) {
  config_.directory = fs::absolute(config_.directory);
}

void Node::launch() {
  if (running()) return;
  if (!port_is_free(address(), port())) {
    throw Error(fmt::format("Cassandra cannot listen at {}:{}: another program does", address(), port()));
  }
  make_private_directory(config_.directory);
  write_conf(installation_, config_);

  std::error_code absent;
  fs::rename(log(), fs::path(log()) += ".previous", absent);
  fs::remove_all(config_.directory / "tmp", absent);  // The native libraries that a killed JVM unpacked.
  make_private_directory(config_.directory / "tmp");

  process_.emplace(Command{.argv = daemon_argv(installation_, config_),
                           .log = log(),
                           .working_directory = config_.directory,
                           .shared_descriptor = config_.shared_descriptor});
}

void Node::wait_until_listening(const std::stop_token& stop) const {
  // Generous, because the node may have gigabytes of commit log to replay.
  wait_until("start", 30min, [this] { return startup_is_complete(read_file(log())); }, stop);
}

void Node::wait_until_ready(const std::stop_token& stop) const {
  wait_until_listening(stop);
  wait_until("answer", 60s, [this] { return !query("SELECT key FROM system.local").empty(); }, stop);
}

void Node::start(const std::stop_token& stop) {
  launch();
  wait_until_ready(stop);
  config_.bootstrap = false;
}

void Node::wait_until(std::string_view goal, std::chrono::seconds limit, const std::function<bool()>& reached,
                      const std::stop_token& stop) const {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!stop.stop_requested()) {
    std::string obstacle;
    try {
      if (running() && reached()) return;
    } catch (const net::Error& error) {
      obstacle = error.what();
    }
    expect_to_live(100ms);
    if (std::chrono::steady_clock::now() > deadline) {
      fail(fmt::format("did not {} within {} s", goal, limit.count()), obstacle);
    }
  }
  throw Interrupted();
}

void Node::expect_to_live(std::chrono::milliseconds time) const {
  if (const auto exit = process().wait_for(time)) {
    fail(exit->describe(), exit->signal == SIGKILL ? "" : cause_of_death(read_file(log())));
  }
}

void Node::fail(std::string_view what, std::string_view cause) const {
  throw Error(
      fmt::format("Cassandra {}{}{} (see {})", what, cause.empty() ? "" : ": ", cause, log().string()));
}

void Node::stop() const {
  process().stop();
}

void Node::kill() const {
  process().kill();
}

void Node::restart() {
  stop();
  start();
}

void Node::freeze() const {
  process().signal(SIGSTOP);
}

void Node::thaw() const {
  process().signal(SIGCONT);
}

std::string Node::nodetool(const std::vector<std::string>& arguments) const {
  auto argv = nodetool_argv(installation_, config_);
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return output_of({.argv = std::move(argv), .working_directory = config_.directory});
}

}  // namespace onehop::node
