#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace onehop::node {

// Throws Error: "cannot <action> <path>: <errno's text>".
[[noreturn]] void throw_errno(std::string_view action, const std::filesystem::path& path);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  // Opens with open(2)'s flags. A new file is its owner's alone.
  Descriptor(const std::filesystem::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  void close();

 private:
  int fd_;
};

// A new directory under $TMPDIR, removed with its contents on destruction.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Empty if the file cannot be read.
std::string read_file(const std::filesystem::path& path);

// Replaces the file, all or nothing even across a power cut. Only its owner can read it.
void write_file(const std::filesystem::path& path, std::string_view content);

// A rename that is on disk when it returns.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);

// Creates the directory if it is absent, and closes it to other users.
void make_private_directory(const std::filesystem::path& path);

// Whether files there can be opened with O_DIRECT, and written 4 KiB at a time.
bool takes_small_direct_writes(const std::filesystem::path& directory);

}  // namespace onehop::node
