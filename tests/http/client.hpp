#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "onehop/http/file_descriptor.hpp"

namespace onehop::http {

struct Reply {
  int status = 0;
  std::map<std::string, std::string> headers;
  std::string body;

  // The last part of a problem's type, after checking that the reply is a well-formed problem.
  std::string problem() const;
};

// An HTTP/1.1 request head. `line` is such as "GET /"; each of `headers` ends in CRLF.
std::string head(std::string_view line, std::string_view headers = "");
std::string post(std::string_view path, std::string_view body);

// A blocking socket that sends exactly what it is given. It throws rather than wait for ever.
class Client {
 public:
  Client();
  explicit Client(std::uint16_t port) : Client() { connect(port); }

  void connect(std::uint16_t port);
  void send(std::string_view bytes);
  void stop_sending();
  void reset();

  // Without the body that it announces.
  Reply read_head();
  Reply read_reply();
  Reply ask(std::string_view request);

  // Everything until the server closes the connection.
  std::string read_rest();

 private:
  bool fill();

  FileDescriptor socket_;
  std::string input_;
};

}  // namespace onehop::http
