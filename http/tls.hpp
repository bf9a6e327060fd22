// HTTPS, with OpenSSL reading and writing the non-blocking socket by itself.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace onehop::http {

// A certificate chain and its key. Any thread may use it.
class Certificate {
 public:
  // The files are PEM. Throws std::runtime_error with a line for the operator.
  Certificate(const std::string& chain_file, const std::string& key_file);

 private:
  friend class TlsStream;

  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

// The server's end of one connection. The first reads make the handshake. It may outlive its Certificate.
// The process must ignore SIGPIPE.
class TlsStream {
 public:
  // Why a call moved no more than it did.
  enum class Pause { none, for_input, for_output, closed, broken };
  struct Moved {
    std::size_t bytes = 0;
    Pause pause = Pause::none;
  };

  TlsStream(const Certificate& certificate, int fd);

  // Goes on until `space` is full or it must pause, so nothing that has arrived stays hidden from epoll.
  Moved read(std::span<char> space);

  // Sends at most one record. After a pause, it must be given the same bytes again.
  Moved write(std::string_view head, std::string_view body);

  // Tells the client that nothing was cut off, if the kernel has room.
  void close();

 private:
  Pause explain_failure();

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  bool broken_ = false;
};

}  // namespace onehop::http
