#include "onehop/http/socket.hpp"

#include <array>
#include <cerrno>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <sys/socket.h>

#include "onehop/http/options.hpp"

namespace onehop::http {
namespace {

// A client that keeps up with a long reply would otherwise have the thread to itself.
constexpr std::size_t bytes_per_turn = 1024 * 1024;

iovec as_iovec(std::string_view bytes) {
  return {const_cast<char*>(bytes.data()), bytes.size()};
}

}  // namespace

Socket::Socket(const Executor& executor, FileDescriptor descriptor, Duration stall_timeout,
               const Certificate* certificate)
    : executor_(executor),
      readiness_(executor, std::move(descriptor)),
      tls_(certificate != nullptr ? std::make_unique<TlsStream>(*certificate, fd()) : nullptr),
      stall_timeout_(stall_timeout) {}

Socket::~Socket() {
  if (tls_ && !broken_) tls_->close();
}

std::string Socket::peer_address() const {
  asio::ip::tcp::endpoint peer;
  auto size = static_cast<socklen_t>(peer.capacity());
  return ::getpeername(fd(), peer.data(), &size) == 0 ? peer.address().to_string() : "";
}

Task<> Socket::readable() {
  sent_this_turn_ = 0;
  return input_ == Input::unknown ? yield() : input_edge();
}

Task<> Socket::input_edge() {
  return input_ == Input::behind_output ? readiness_.writable() : readiness_.readable();
}

std::optional<std::size_t> Socket::try_receive(std::span<char> space) {
  if (broken_) return 0;
  const std::optional<std::size_t> received = tls_ ? receive_tls(space) : receive_plain(space);
  if (received) quiet_for_ = {};
  return received;
}

std::optional<std::size_t> Socket::receive_plain(std::span<char> space) {
  const ssize_t result = ::recv(fd(), space.data(), space.size(), 0);
  if (result < 0 && errno == EAGAIN) {
    input_ = Input::empty;
    return std::nullopt;
  }
  broken_ = result < 0;
  const std::size_t received = broken_ ? 0 : result;
  input_ = received > 0 && received < space.size() ? Input::probably_empty : Input::unknown;
  return received;
}

std::optional<std::size_t> Socket::receive_tls(std::span<char> space) {
  using Pause = TlsStream::Pause;
  const auto [received, pause] = tls_->read(space);
  broken_ = pause == Pause::broken;
  input_ = pause == Pause::for_input    ? Input::empty
           : pause == Pause::for_output ? Input::behind_output
                                        : Input::unknown;
  if (received == 0 && input_ != Input::unknown) return std::nullopt;
  return received;
}

Task<std::optional<std::size_t>> Socket::receive(std::span<char> space) {
  while (true) {
    co_await (input_ >= Input::empty ? input_edge() : yield());
    const auto received = try_receive(space);
    if (received || expired()) co_return received;
  }
}

Task<> Socket::send(std::string_view head, Bytes body) {
  std::string_view rest = body;
  set_deadline(stall_timeout_);
  while (!head.empty() || !rest.empty()) {
    if (sent_this_turn_ >= bytes_per_turn) co_await yield();
    const std::size_t sent = try_send(head, rest);
    const std::size_t of_head = std::min(sent, head.size());
    head.remove_prefix(of_head);
    rest.remove_prefix(sent - of_head);
    if (sent > 0) continue;
    if (expired()) abort();
    if (broken_) throw Disconnected();
    co_await readiness_.writable();
  }
}

std::size_t Socket::try_send(std::string_view head, std::string_view body) {
  if (broken_) return 0;
  const std::size_t sent = tls_ ? send_tls(head, body) : send_plain(head, body);
  if (sent == 0) return 0;
  set_deadline(stall_timeout_);
  quiet_for_ = {};
  sent_this_turn_ += sent;
  return sent;
}

std::size_t Socket::send_plain(std::string_view head, std::string_view body) {
  std::array pieces{as_iovec(head), as_iovec(body)};
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  const ssize_t sent = ::sendmsg(fd(), &message, MSG_NOSIGNAL);
  if (sent >= 0) return sent;
  broken_ = errno != EAGAIN;
  return 0;
}

std::size_t Socket::send_tls(std::string_view head, std::string_view body) {
  const auto [sent, pause] = tls_->write(head, body);
  broken_ = sent == 0 && pause != TlsStream::Pause::for_output;
  return sent;
}

Task<> Socket::yield() {
  sent_this_turn_ = 0;
  return asio::post(executor_, use_task);
}

void Socket::sweep() {
  time_left_ -= sweep_period;
  quiet_for_ += sweep_period;
  // A FIN that came with the last bytes has no edge of its own, so a short read is checked once by another.
  if (expired() || input_ == Input::probably_empty) interrupt();
}

void Socket::stop_sending() {
  if (tls_ && !broken_) tls_->close();
  ::shutdown(fd(), SHUT_WR);
}

void Socket::abort() {
  broken_ = true;
  ::shutdown(fd(), SHUT_RDWR);
  interrupt();
}

}  // namespace onehop::http
