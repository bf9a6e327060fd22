#include "onehop/node/access.hpp"

#include "onehop/net/blocking.hpp"

namespace onehop::node {

std::vector<std::string> Access::query(std::string_view cql) const {
  net::ConnectionOptions options;
  options.user = user;
  options.password = password;
  options.tls.enabled = !ca_file.empty();
  options.tls.ca_file = ca_file;
  options.tls.certificate_file = certificate_file;
  options.tls.key_file = key_file;
  return net::query_once({.host = host, .port = port}, options, cql);
}

}  // namespace onehop::node
