#include "onehop/node/private_node.hpp"

#include <spdlog/spdlog.h>

#include "onehop/net/error.hpp"
#include "onehop/node/login.hpp"
#include "onehop/node/node.hpp"
#include "onehop/node/ports.hpp"
#include "spawn.hpp"

namespace onehop::node {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto poll_interval = 100ms;
constexpr auto shortest_pause = 1s;
constexpr auto longest_pause = 30s;

// False if it was interrupted.
bool sleep_for(Clock::duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

bool answers(const Access& access) {
  try {
    return !access.query("SELECT key FROM system.local").empty();
  } catch (const net::Error&) {
    return false;
  }
}

}  // namespace

PrivateNode::PrivateNode(PrivateNodeOptions options)
    : options_(std::move(options)),
      installation_(Installation::find(options_.jars, options_.java)),
      directory_(options_.directory),
      supervisor_([this](const std::stop_token& stop) { supervise(stop); }) {}

void PrivateNode::wait_until_ready(const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  if (!announced_.wait(lock, stop, [this] { return first_start_.has_value(); })) throw Interrupted();
  if (*first_start_) std::rethrow_exception(*first_start_);
}

void PrivateNode::announce(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (!first_start_) first_start_ = std::move(failure);
  announced_.notify_all();
}

void PrivateNode::supervise(const std::stop_token& stop) {
  block_signals();
  for (auto pause = shortest_pause;; pause = std::min(2 * pause, longest_pause)) {
    const auto began = Clock::now();
    try {
      follow(stop);
      return run_node(stop);
    } catch (const std::exception& error) {
      if (!first_start_ || stop.stop_requested()) return announce(std::current_exception());
      if (Clock::now() - began > 2 * longest_pause) pause = shortest_pause;
      spdlog::error("{}; starting it again in {} s", error.what(), pause.count());
    }
    if (!sleep_for(pause, stop)) return;
  }
}

// Returns when the node is ours to run.
void PrivateNode::follow(const std::stop_token& stop) {
  if (directory_.try_to_own()) return;
  spdlog::info("another process runs Cassandra in {}; waiting for it to answer at {}:{}",
               directory_.path().string(), access().host, access().port);
  while (!directory_.try_to_own()) {
    if (!first_start_ && answers(access())) announce();
    if (!sleep_for(poll_interval, stop)) throw Interrupted();
  }
  spdlog::info("the process that ran Cassandra has ended; taking over");
}

// Returns once it has stopped the node on request, and throws if the node ends in any other way.
void PrivateNode::run_node(const std::stop_token& stop) {
  const auto began = Clock::now();
  Node node(installation_, node_config());
  spdlog::info("waiting for Apache Cassandra {} to start, with a heap of {} MiB; its log is {}",
               installation_.version, options_.heap_mib, node.log().string());
  directory_.before_start();
  node.launch();
  node.wait_until_listening(stop);
  directory_.after_start();
  replace_default_login(node, stop);
  spdlog::info("Cassandra answers at {}:{} after {:.1f} s, as process {}", node.address(), node.port(),
               std::chrono::duration<double>(Clock::now() - began).count(), node.pid());
  announce();

  while (!stop.stop_requested()) node.expect_to_live(poll_interval);
  spdlog::info("waiting for Cassandra to stop");
  node.stop();
}

NodeConfig PrivateNode::node_config() const {
  NodeConfig config{.directory = directory_.path(),
                    .access = access(),
                    .storage_port = free_port(),
                    .heap_mib = options_.heap_mib,
                    .quick = options_.quick,
                    .settings = password_settings(),
                    .shared_descriptor = directory_.owner_lock()};
  config.settings.merge(Settings(options_.settings));
  return config;
}

}  // namespace onehop::node
