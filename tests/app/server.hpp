#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include <gmock/gmock.h>

#include "http/client.hpp"
#include "onehop/node/cluster.hpp"

namespace onehop::test {

using namespace std::chrono_literals;
using Arguments = std::vector<std::string>;

// Polls, and throws if the condition does not come true.
void await(std::string_view what, const std::function<bool()>& condition);

std::string blob_path(std::string_view bucket, std::string_view content);

// The options that lead to this node, with its login and certificates, followed by `more`.
Arguments using_node(const node::Access& access, const Arguments& more = {});

// The real `onehop serve`, on a free port. It must end cleanly, which is how a sanitizer's finding shows.
class Server {
 public:
  explicit Server(const Arguments& arguments);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  const Server& ready() const;
  std::uint16_t port() const;
  const node::Process& process() const { return process_; }
  std::string log() const { return node::read_file(log_); }

  // `line` is such as "GET /"; each of `headers` ends in CRLF.
  http::Reply ask(std::string_view line, std::string_view headers = "") const;
  http::Reply send(std::string_view line, std::string_view body) const;
  // Expects 201, and gives the blob's path.
  std::string upload(std::string_view bucket, std::string_view content) const;
  // The sum of the samples that start like this, without "onehop_".
  std::int64_t metric(std::string_view start) const;

 private:
  node::TempDir scratch_;
  std::filesystem::path log_ = scratch_.path() / "log";
  node::Process process_;
  mutable std::atomic<std::uint16_t> port_ = 0;
};

// Clients that upload new blobs and read earlier ones, at a pace that leaves room for a cluster beside them.
class Load {
 public:
  Load(const Server& server, std::string bucket);

  struct Tally {
    std::vector<std::string> failures;
    std::vector<std::uint64_t> stored;  // the seeds of the blobs that were answered 201
    std::size_t reads = 0;
  };
  // Waits until this many more blobs are stored.
  void progress(std::size_t blobs) const;
  Tally finish();
  // Reads back every blob that was answered 201.
  void expect_nothing_lost(const Server& server) const;

 private:
  void run(const std::stop_token& stop, std::uint16_t port, std::uint64_t client);

  std::string bucket_;
  mutable std::mutex mutex_;
  Tally tally_;
  std::vector<std::jthread> clients_;
};

}  // namespace onehop::test
