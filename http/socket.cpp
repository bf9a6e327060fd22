#include "onehop/http/socket.hpp"

#include <array>
#include <cerrno>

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

Task<> Socket::readable() {
  sent_this_turn_ = 0;
  return input_ == Input::unknown ? yield() : readiness_.readable();
}

std::optional<std::size_t> Socket::try_receive(std::span<char> space) {
  if (broken_) return 0;
  const ssize_t result = ::recv(fd(), space.data(), space.size(), 0);
  if (result < 0 && errno == EAGAIN) {
    input_ = Input::empty;
    return std::nullopt;
  }
  broken_ = result < 0;
  const std::size_t received = broken_ ? 0 : result;
  input_ = received > 0 && received < space.size() ? Input::probably_empty : Input::unknown;
  quiet_for_ = {};
  return received;
}

Task<std::optional<std::size_t>> Socket::receive(std::span<char> space) {
  while (true) {
    co_await (input_ == Input::empty ? readiness_.readable() : yield());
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
  std::array pieces{as_iovec(head), as_iovec(body)};
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  const ssize_t sent = ::sendmsg(fd(), &message, MSG_NOSIGNAL);
  if (sent < 0) {
    broken_ = errno != EAGAIN;
    return 0;
  }
  set_deadline(stall_timeout_);
  quiet_for_ = {};
  sent_this_turn_ += sent;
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
  ::shutdown(fd(), SHUT_WR);
}

void Socket::abort() {
  broken_ = true;
  ::shutdown(fd(), SHUT_RDWR);
  interrupt();
}

}  // namespace onehop::http
