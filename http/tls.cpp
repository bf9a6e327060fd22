#include "onehop/http/tls.hpp"

#include <array>
#include <system_error>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "onehop/http/problem.hpp"

namespace onehop::http {
namespace {

// The first of OpenSSL's errors is the cause.
[[noreturn]] void fail(std::string_view what) {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_reason_error_string(error);
  throw std::runtime_error(fmt::format("{}: {}", what,
                                       ERR_SYSTEM_ERROR(error)
                                           ? std::generic_category().message(ERR_GET_REASON(error))
                                           : std::string(reason != nullptr ? reason : "unknown error")));
}

void refuse_plain_http(int fd) {
  const std::string body = Problem(400, "https-required", "this port speaks HTTPS: use https://").to_json();
  const std::string reply = fmt::format(
      "HTTP/1.1 400 Bad Request\r\nContent-Type: application/problem+json\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      body.size(), body);
  ::send(fd, reply.data(), reply.size(), MSG_NOSIGNAL);
}

}  // namespace

Certificate::Certificate(const std::string& chain_file, const std::string& key_file)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1 ||
      SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") != 1) {
    fail("cannot set up TLS");
  }
  // HTTP's own framing shows a request that was cut off.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
  // Sessions resume by tickets, which take no memory here.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  // Without a callback, OpenSSL asks on the terminal for the pass phrase of an encrypted key.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });

  if (SSL_CTX_use_certificate_chain_file(context, chain_file.c_str()) != 1)
    fail(fmt::format("cannot use '{}' as a PEM certificate", chain_file));
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    fail(fmt::format("cannot use '{}' as the certificate's unencrypted PEM key", key_file));
  }
}

TlsStream::TlsStream(const Certificate& certificate, int fd)
    : ssl_(SSL_new(certificate.context_.get()), SSL_free) {
  if (!ssl_ || SSL_set_fd(ssl_.get(), fd) != 1) fail("cannot begin TLS");
  SSL_set_accept_state(ssl_.get());
}

TlsStream::Moved TlsStream::read(std::span<char> space) {
  if (broken_) return {0, Pause::broken};
  ERR_clear_error();
  std::size_t filled = 0;
  for (std::size_t more = 0; filled < space.size(); filled += more) {
    if (SSL_read_ex(ssl_.get(), space.data() + filled, space.size() - filled, &more) != 1)
      return {filled, explain_failure()};
  }
  return {filled};
}

TlsStream::Moved TlsStream::write(std::string_view head, std::string_view body) {
  if (broken_) return {0, Pause::broken};
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> joined;
  std::string_view record = body.substr(0, joined.size());
  if (!head.empty()) {
    const std::size_t of_head = head.copy(joined.data(), joined.size());
    record = {joined.data(), of_head + body.copy(joined.data() + of_head, joined.size() - of_head)};
  }
  ERR_clear_error();
  std::size_t sent = 0;
  if (SSL_write_ex(ssl_.get(), record.data(), record.size(), &sent) != 1) return {0, explain_failure()};
  return {sent};
}

void TlsStream::close() {
  if (broken_ || (SSL_get_shutdown(ssl_.get()) & SSL_SENT_SHUTDOWN) != 0) return;
  SSL_shutdown(ssl_.get());
  ERR_clear_error();
}

TlsStream::Pause TlsStream::explain_failure() {
  switch (SSL_get_error(ssl_.get(), 0)) {
    case SSL_ERROR_WANT_READ: return Pause::for_input;
    case SSL_ERROR_WANT_WRITE: return Pause::for_output;
    case SSL_ERROR_ZERO_RETURN: return Pause::closed;
    default: break;
  }
  if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST) refuse_plain_http(SSL_get_fd(ssl_.get()));
  ERR_clear_error();
  broken_ = true;
  return Pause::broken;
}

}  // namespace onehop::http
