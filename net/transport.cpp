#include "onehop/net/transport.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/ssl/impl/src.hpp>
#include <fmt/core.h>

namespace onehop::net {
namespace {

namespace ssl = asio::ssl;
using asio::ip::tcp;
using boost::system::error_code;

constexpr auto with_error = asio::as_tuple(use_task);

// The files are read for each connection, so renewed certificates need no restart.
ssl::context make_context(const TlsOptions& options) {
  ssl::context context(ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(ssl::verify_peer);
  // Without a callback, OpenSSL asks on the terminal for the pass phrase of an encrypted key.
  context.set_password_callback([](auto... /*ignored*/) { return std::string(); });

  const auto load = [](std::string_view setting, const std::string& file, auto use) {
    try {
      if (!file.empty()) use(file);
    } catch (const boost::system::system_error& error) {
      throw Error(Failure::misconfigured,
                  fmt::format("{} '{}' is not a usable PEM file: {}", setting, file, error.code().message()));
    }
  };
  if (options.ca_file.empty()) context.set_default_verify_paths();
  load("tls.ca_file", options.ca_file, [&](auto& file) { context.load_verify_file(file); });
  load("tls.certificate_file", options.certificate_file,
       [&](auto& file) { context.use_certificate_chain_file(file); });
  load("tls.key_file", options.key_file.empty() ? options.certificate_file : options.key_file,
       [&](auto& file) { context.use_private_key_file(file, ssl::context::pem); });
  return context;
}

}  // namespace

struct Transport::Tls {
  Tls(Socket& socket, const TlsOptions& options, const std::string& identity)
      : context(make_context(options)), stream(socket, context) {
    SSL* session = stream.native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), identity.c_str()) == 1) return;
    if (SSL_set1_host(session, identity.c_str()) != 1 ||
        SSL_set_tlsext_host_name(session, identity.c_str()) != 1) {
      throw Error(Failure::misconfigured, fmt::format("'{}' cannot be the name in a certificate", identity));
    }
  }

  ssl::context context;
  ssl::stream<Socket&> stream;
};

Transport::Transport(Executor executor) : socket_(executor) {}

Transport::~Transport() = default;

Task<> Transport::connect(Address address, const TlsOptions& tls, std::string identity) {
  if (tls.enabled) tls_ = std::make_unique<Tls>(socket_, tls, identity);
  co_await connect_tcp(std::move(address));
  if (tls_) check(std::get<0>(co_await tls_->stream.async_handshake(ssl::stream_base::client, with_error)));
}

Task<> Transport::connect_tcp(Address address) {
  error_code error;
  std::vector<tcp::endpoint> endpoints{{asio::ip::make_address(address.host, error), address.port}};
  if (error) {
    asio::ip::basic_resolver<tcp, Executor> resolver(socket_.get_executor());
    const auto [failure, found] =
        co_await resolver.async_resolve(address.host, std::to_string(address.port), with_error);
    check(failure);
    endpoints.assign(found.begin(), found.end());
  }

  for (const tcp::endpoint& endpoint : endpoints) {
    if (closed_) check(asio::error::operation_aborted);
    socket_.close(error);
    std::tie(error) = co_await socket_.async_connect(endpoint, with_error);
    peer_ = {endpoint.address().to_string(), endpoint.port()};
    if (!error) break;
  }
  check(error);
  socket_.set_option(tcp::no_delay(true), error);
  if (!error) socket_.non_blocking(true, error);
  check(error);
}

Task<std::size_t> Transport::read_some(std::span<char> space) {
  const auto buffer = asio::buffer(space.data(), space.size());
  const auto [error, size] = co_await (tls_ ? tls_->stream.async_read_some(buffer, with_error)
                                            : socket_.async_read_some(buffer, with_error));
  check(error);
  co_return size;
}

// Not async_write, which would make a system call for every 64 KiB.
Task<> Transport::write(std::string_view bytes) {
  // The kernel usually has room, which saves a turn of the event loop. An error shows again below.
  if (error_code ignored; !tls_) bytes.remove_prefix(socket_.write_some(asio::buffer(bytes), ignored));
  while (!bytes.empty()) {
    const auto [error, size] = co_await (tls_ ? tls_->stream.async_write_some(asio::buffer(bytes), with_error)
                                              : socket_.async_write_some(asio::buffer(bytes), with_error));
    check(error);
    bytes.remove_prefix(size);
  }
}

void Transport::close() {
  closed_ = true;
  error_code ignored;
  socket_.close(ignored);
}

void Transport::check(error_code error) const {
  if (!error) return;
  if (error == asio::error::eof || error == ssl::error::stream_truncated) {
    throw Error(Failure::unavailable, "the node closed the connection");
  }
  if (error.category() != asio::error::get_ssl_category()) throw Error(Failure::unavailable, error.message());

  const long verdict = SSL_get_verify_result(tls_->stream.native_handle());
  throw Error(
      Failure::misconfigured,
      verdict != X509_V_OK
          ? fmt::format("its certificate was refused ({}): check tls.ca_file and tls.server_name",
                        X509_verify_cert_error_string(verdict))
          : fmt::format(
                "TLS failed ({}): check tls.enabled, and tls.certificate_file if the node asks for one",
                error.message()));
}

}  // namespace onehop::net
