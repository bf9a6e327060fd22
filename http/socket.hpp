#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "onehop/base/bytes.hpp"
#include "onehop/http/readiness.hpp"
#include "onehop/http/tls.hpp"

namespace onehop::http {

// The client has gone, or has stopped reading.
struct Disconnected : std::runtime_error {
  Disconnected() : std::runtime_error("the HTTP client has gone") {}
};

// A client's TCP connection, with TLS if there is a certificate. It has no timer: time passes when sweep() is
// called.
class Socket {
 public:
  Socket(const Executor& executor, FileDescriptor descriptor, Duration stall_timeout,
         const Certificate* certificate);
  ~Socket();

  int fd() const { return readiness_.fd(); }
  std::string peer_address() const;

  // Ends when try_receive() is worth calling, at the deadline, or without cause.
  Task<> readable();

  // 0 at the end of the stream; nothing if no bytes are there yet.
  std::optional<std::size_t> try_receive(std::span<char> space);

  // 0 at the end of the stream; nothing at the deadline.
  Task<std::optional<std::size_t>> receive(std::span<char> space);

  // One gathered write, which does not suspend if the kernel has room. Throws Disconnected.
  Task<> send(std::string_view head, Bytes body = {});

  void set_deadline(Duration from_now) { time_left_ = from_now; }
  bool expired() const { return time_left_ < Duration::zero(); }
  Duration quiet_for() const { return quiet_for_; }
  void sweep();

  void interrupt() { readiness_.interrupt(); }
  void stop_sending();
  void abort();
  bool broken() const { return broken_; }

 private:
  // What the last read showed of the kernel's buffer.
  enum class Input {
    unknown,
    probably_empty,
    empty,
    behind_output
  };  // TLS may have to write in order to read

  Task<> yield();
  Task<> input_edge();
  std::optional<std::size_t> receive_plain(std::span<char> space);
  std::optional<std::size_t> receive_tls(std::span<char> space);
  std::size_t try_send(std::string_view head, std::string_view body);
  std::size_t send_plain(std::string_view head, std::string_view body);
  std::size_t send_tls(std::string_view head, std::string_view body);

  Executor executor_;
  Readiness readiness_;
  std::unique_ptr<TlsStream> tls_;
  Duration stall_timeout_;
  Duration time_left_{};
  Duration quiet_for_{};
  std::size_t sent_this_turn_ = 0;
  Input input_ = Input::unknown;
  bool broken_ = false;
};

}  // namespace onehop::http
