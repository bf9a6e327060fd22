#pragma once

#include "onehop/node/access.hpp"
#include "onehop/node/files.hpp"

namespace onehop::node {

// The files through which processes share a private node. A kill at any point leaves them usable.
//
//   password, port   what a client needs
//   users.lock       shared by every process that uses the node; the port changes only when there is none
//   owner.lock       held by the process that runs the node, and by the JVM until it is quite dead
//   unfinished       becomes `created` when the node has started once, and before anyone can log in
class PrivateDirectory {
 public:
  explicit PrivateDirectory(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const Access& access() const { return access_; }

  // Once true, it stays true until destruction.
  bool try_to_own() const;
  int owner_lock() const { return owner_lock_.get(); }

  // For the owner, around each start. They discard what an unfinished first start left.
  void before_start() const;
  void after_start() const;

 private:
  void prepare() const;
  std::uint16_t stored_port() const;

  std::filesystem::path path_;
  Descriptor users_lock_;
  Descriptor owner_lock_;
  Access access_;
};

}  // namespace onehop::node
