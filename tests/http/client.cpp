#include "http/client.hpp"

#include <array>
#include <system_error>

#include <boost/json/parse.hpp>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "onehop/http/text.hpp"

namespace onehop::http {
namespace {

std::size_t checked(ssize_t result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

template <class Value>
void set_option(const FileDescriptor& socket, int level, int option, Value value) {
  checked(::setsockopt(socket.get(), level, option, &value, sizeof value));
}

}  // namespace

std::string Reply::problem() const {
  if (!headers.contains("Content-Type") || headers.at("Content-Type") != "application/problem+json")
    return "";
  const boost::json::value document = boost::json::parse(body);
  EXPECT_EQ(document.at("status").as_int64(), status);
  EXPECT_FALSE(document.at("title").as_string().empty());
  EXPECT_FALSE(document.at("detail").as_string().empty());
  const std::string type(document.at("type").as_string());
  return type.substr(type.rfind(':') + 1);
}

std::string head(std::string_view line, std::string_view headers) {
  return fmt::format("{} HTTP/1.1\r\nHost: localhost\r\n{}\r\n", line, headers);
}

std::string post(std::string_view path, std::string_view body) {
  return head(fmt::format("POST {}", path), fmt::format("Content-Length: {}\r\n", body.size())).append(body);
}

Client::Client() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket_, SOL_SOCKET, SO_RCVTIMEO, timeval{30, 0});
  set_option(socket_, SOL_SOCKET, SO_SNDTIMEO, timeval{30, 0});
}

void Client::connect(std::uint16_t port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  checked(TEMP_FAILURE_RETRY(
      ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address)));
}

void Client::send(std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(
        checked(TEMP_FAILURE_RETRY(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL))));
  }
}

void Client::stop_sending() {
  checked(::shutdown(socket_.get(), SHUT_WR));
}

void Client::reset() {
  set_option(socket_, SOL_SOCKET, SO_LINGER, linger{1, 0});
  socket_ = FileDescriptor(-1);
}

bool Client::fill() {
  std::array<char, 64 * 1024> buffer;
  const std::size_t received =
      checked(TEMP_FAILURE_RETRY(::recv(socket_.get(), buffer.data(), buffer.size(), 0)));
  input_.append(buffer.data(), received);
  return received > 0;
}

Reply Client::read_head() {
  std::size_t end = 0;
  while ((end = input_.find("\r\n\r\n")) == std::string::npos) {
    if (!fill()) throw std::runtime_error("the connection ended before a reply");
  }
  std::string_view lines = std::string_view(input_).substr(0, end + 2);
  EXPECT_EQ(take_until(lines, ' '), "HTTP/1.1");
  Reply reply;
  reply.status = std::stoi(std::string(take_until(lines, '\n')));
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    const std::string_view name = take_until(line, ':');
    EXPECT_TRUE(reply.headers.emplace(name, line.substr(1, line.size() - 2)).second)
        << name << " is repeated";
  }
  input_.erase(0, end + 4);
  return reply;
}

Reply Client::read_reply() {
  Reply reply = read_head();
  const std::size_t length =
      reply.headers.contains("Content-Length") ? std::stoul(reply.headers["Content-Length"]) : 0;
  while (input_.size() < length) {
    if (!fill()) throw std::runtime_error("the connection ended within a reply");
  }
  reply.body = input_.substr(0, length);
  input_.erase(0, length);
  input_.shrink_to_fit();
  return reply;
}

Reply Client::ask(std::string_view request) {
  send(request);
  return read_reply();
}

std::string Client::read_rest() {
  while (fill()) {
  }
  return std::exchange(input_, {});
}

}  // namespace onehop::http
