#pragma once

#include <memory>
#include <span>

#include <boost/asio/ip/tcp.hpp>

#include "onehop/net/error.hpp"
#include "onehop/net/options.hpp"

namespace onehop::net {

// A TCP connection, with or without TLS. Every failure is an Error.
class Transport {
 public:
  explicit Transport(Executor executor);
  ~Transport();

  // The peer's certificate must carry `identity`, a name or an address.
  Task<> connect(Address address, const TlsOptions& tls, std::string identity);
  Task<std::size_t> read_some(std::span<char> space);
  Task<> write(std::string_view bytes);
  void close();

  // Where connect() arrived, by number.
  const Address& peer() const { return peer_; }

 private:
  using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
  struct Tls;

  Task<> connect_tcp(Address address);
  void check(boost::system::error_code error) const;

  Socket socket_;
  std::unique_ptr<Tls> tls_;
  Address peer_;
  bool closed_ = false;
};

}  // namespace onehop::net
