#include "onehop/node/private_directory.hpp"

#include <algorithm>
#include <cerrno>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "onehop/node/error.hpp"
#include "onehop/node/login.hpp"
#include "onehop/node/ports.hpp"

namespace onehop::node {
namespace {

namespace fs = std::filesystem;

constexpr const char* loopback = "127.0.0.1";

// A start would overwrite or remove these. The lock is looked for last: a process beside us makes it first.
void check_nothing_is_in_the_way(const fs::path& path) {
  for (const char* name : {"tmp", "password", "port", "conf/cassandra.yaml"}) {
    std::error_code absent;
    if (fs::is_empty(path / name, absent) || absent) continue;
    if (fs::exists(path / "users.lock") || fs::exists(path / "data")) return;
    throw Error(fmt::format("{} is not onehop's, and would be lost: give the node a directory of its own",
                            (path / name).string()));
  }
}

fs::path made_private(const fs::path& path) {
  check_nothing_is_in_the_way(path);
  make_private_directory(path);
  return fs::absolute(path);
}

// False if another process is in the way, which takes LOCK_NB.
bool lock(const Descriptor& file, int operation, const fs::path& directory) {
  while (::flock(file.get(), operation) != 0) {
    if (errno == EWOULDBLOCK) return false;
    if (errno != EINTR) throw_errno("lock", directory);
  }
  return true;
}

std::string stored_password(const fs::path& file) {
  std::string password(absl::StripAsciiWhitespace(read_file(file)));
  if (password.empty() || !std::ranges::all_of(password, absl::ascii_isxdigit)) {
    throw Error(fmt::format("{} does not hold the node's generated password; restore it", file.string()));
  }
  return password;
}

}  // namespace

PrivateDirectory::PrivateDirectory(const fs::path& path)
    : path_(made_private(path)),
      users_lock_(path_ / "users.lock", O_RDWR | O_CREAT),
      owner_lock_(path_ / "owner.lock", O_RDWR | O_CREAT) {
  if (lock(users_lock_, LOCK_EX | LOCK_NB, path_)) prepare();
  lock(users_lock_, LOCK_SH, path_);  // Waits for whoever is preparing.

  access_ = {.host = loopback,
             .port = stored_port(),
             .user = our_user,
             .password = stored_password(path_ / "password")};
  if (access_.port == 0) throw Error(fmt::format("{} holds no port number", (path_ / "port").string()));
}

void PrivateDirectory::prepare() const {
  if (!fs::exists(path_ / "data")) {
    write_file(path_ / "unfinished", "");
    write_file(path_ / "password", generate_password() + '\n');
  }
  // If we cannot own the node, the port's holder is the dying JVM of a killed owner.
  const auto port = stored_port();
  if (port == 0 || (try_to_own() && !port_is_free(loopback, port))) {
    write_file(path_ / "port", fmt::format("{}\n", free_port()));
  }
}

std::uint16_t PrivateDirectory::stored_port() const {
  unsigned port = 0;
  const bool valid = absl::SimpleAtoi(read_file(path_ / "port"), &port) && port <= UINT16_MAX;
  return valid ? static_cast<std::uint16_t>(port) : 0;
}

bool PrivateDirectory::try_to_own() const {
  return lock(owner_lock_, LOCK_EX | LOCK_NB, path_);
}

void PrivateDirectory::before_start() const {
  if (fs::exists(path_ / "unfinished")) fs::remove_all(path_ / "data");
}

void PrivateDirectory::after_start() const {
  // Durably, for if the mark came back after a power cut it would cost the user's data.
  if (fs::exists(path_ / "unfinished")) rename_durably(path_ / "unfinished", path_ / "created");
}

}  // namespace onehop::node
