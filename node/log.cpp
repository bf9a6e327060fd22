#include "onehop/node/log.hpp"

#include <fmt/core.h>

namespace onehop::node {
namespace {

constexpr auto absent = std::string_view::npos;

}  // namespace

bool startup_is_complete(std::string_view log) {
  return log.find("CassandraDaemon: Startup complete") != absent;
}

bool sees_alive(std::string_view log, std::string_view peer) {
  const auto up = log.rfind(fmt::format("/{} is now UP", peer));
  if (up == absent) return false;
  // A peer that has restarted counts as down until it answers an echo, which is logged as above.
  return log.find(fmt::format("/{} is now DOWN", peer), up) == absent &&
         log.find(fmt::format("/{} has restarted", peer), up) == absent;
}

std::string cause_of_death(std::string_view log) {
  constexpr std::size_t longest = 300;
  // The reason follows each of these. Cassandra prints the first, the JVM the next three.
  for (const std::string_view marker : {"encountered during startup: ", "Terminating due to ",
                                        "initialization of VM\n", "\nError: ", "\nERROR "}) {
    if (const auto found = log.rfind(marker); found != absent) {
      const auto rest = log.substr(found + marker.size(), longest);
      return std::string(rest.substr(0, rest.find('\n')));
    }
  }
  return {};
}

}  // namespace onehop::node
