#include "onehop/node/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "onehop/node/error.hpp"

namespace onehop::node {

namespace fs = std::filesystem;

void throw_errno(std::string_view action, const fs::path& path) {
  const auto reason = std::generic_category().message(errno);
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), reason));
}

Descriptor::Descriptor(const fs::path& path, int flags) : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0600)) {
  if (fd_ < 0) throw_errno((flags & O_CREAT) != 0 ? "write" : "open", path);
}

void Descriptor::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "onehop-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw_errno("create", name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(content).str();
}

void write_file(const fs::path& path, std::string_view content) {
  const auto draft = fs::path(path) += ".new";
  const Descriptor file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  while (!content.empty()) {
    const auto written = ::write(file.get(), content.data(), content.size());
    if (written < 0) throw_errno("write", draft);
    content.remove_prefix(written);
  }
  if (::fsync(file.get()) != 0) throw_errno("write", draft);
  rename_durably(draft, path);
}

void rename_durably(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_errno("create", to);
  const Descriptor parent(fs::absolute(to).parent_path(), O_RDONLY | O_DIRECTORY);
  if (::fsync(parent.get()) != 0) throw_errno("create", to);
}

void make_private_directory(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) fs::permissions(path, fs::perms::owner_all, error);
  if (error) throw Error(fmt::format("cannot create the directory {}: {}", path.string(), error.message()));
}

bool takes_small_direct_writes(const fs::path& directory) {
  const Descriptor probe(::open(directory.c_str(), O_TMPFILE | O_WRONLY | O_DIRECT | O_CLOEXEC, 0600));
  struct statvfs system{};
  return ::fstatvfs(probe.get(), &system) == 0 && system.f_frsize == 4096;
}

}  // namespace onehop::node
