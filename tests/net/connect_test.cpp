// What connect() refuses with one line, and what it waits for.
#include "net/support.hpp"
#include "onehop/node/ports.hpp"
#include "support/fault_proxy.hpp"

namespace onehop::net {
namespace {

using testing::HasSubstr;

void expect_refusal(const SessionOptions& options, const std::string& advice) {
  Client client(options);
  auto connecting = client.start(client.session.connect());
  try {
    client.finish(connecting);
    ADD_FAILURE() << "connected";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Failure::misconfigured);
    EXPECT_THAT(error.what(), testing::AllOf(HasSubstr(advice), testing::Not(HasSubstr("\n"))));
  }
}

class Connect : public testing::Test {
 protected:
  SessionOptions options = options_for(secure_node().access());
  TlsOptions& tls = options.connection.tls;
};

TEST_F(Connect, RefusesAWrongOrMissingPassword) {
  options.connection.password = "wrong";
  expect_refusal(options, "check user and password");
  options.connection.user = "";
  expect_refusal(options, "set user and password");
}

TEST_F(Connect, RefusesANodeThatAnotherAuthorityVouchesFor) {
  const node::TempDir directory;
  tls.ca_file = node::CertificateAuthority(directory.path() / "ca").identity().certificate;
  expect_refusal(options, "check tls.ca_file");
  tls.ca_file = "";
  expect_refusal(options, "check tls.ca_file");
  tls.ca_file = directory.path() / "absent.pem";
  expect_refusal(options, "absent.pem' is not a usable PEM file");
}

TEST_F(Connect, RefusesANodeOfAnotherName) {
  tls.server_name = "cassandra.example";
  expect_refusal(options, "hostname mismatch");
  tls.server_name = "127.0.0.1";
  expect_refusal(options, "IP address mismatch");
}

TEST_F(Connect, RefusesToGoOnWithoutTheClientCertificate) {
  tls.certificate_file = tls.key_file = "";
  expect_refusal(options, "tls.certificate_file");
}

TEST_F(Connect, SuggestsTlsToANodeThatHangsUp) {
  tls.enabled = false;
  Client client(options);
  client.start(client.session.connect());
  client.until([&] { return client.session.trouble().find("tls.enabled") != std::string::npos; });
}

TEST_F(Connect, RefusesTlsToAPlainNode) {
  options.contact_points = options_for(plain_node().access()).contact_points;
  expect_refusal(options, "tls.enabled");
}

TEST_F(Connect, RefusesAnUnknownDataCentre) {
  options.local_dc = "mars";
  expect_refusal(options, "no data centre 'mars': set local_dc to one of {\"dc1\"}");
}

TEST(ConnectPlain, RefusesAnotherPartitioner) {
  const auto report = [](const std::string& partitioner) {
    plain_node().query("UPDATE system.local SET partitioner = 'org.apache.cassandra.dht." + partitioner +
                       "' WHERE key = 'local'");
  };
  report("RandomPartitioner");
  expect_refusal(options_for(plain_node().access()), "RandomPartitioner: connect to one that uses Murmur3");
  report("Murmur3Partitioner");
}

TEST(ConnectPlain, WaitsOutASystemTableThatItCannotRead) {
  plain_node().query(
      "INSERT INTO system.peers_v2 (peer, peer_port, host_id, data_center, rack, tokens, native_address) "
      "VALUES ('127.0.0.1', 1, now(), 'dc1', 'rack1', {'not a token'}, '127.0.0.1')");
  Client client(options_for(plain_node().access()));
  client.start(client.session.connect());
  client.until([&] { return client.session.trouble().starts_with("the system tables are unreadable"); });
  client.run(client.session.close());
  plain_node().query("DELETE FROM system.peers_v2 WHERE peer = '127.0.0.1'");
}

TEST(ConnectPlain, WaitsForANodeThatIsNotUpYet) {
  const node::Node& node = plain_node();
  const std::uint16_t port = node::free_port();
  Client client(options_for({.host = "127.0.0.1", .port = port}));
  auto connecting = client.start(client.session.connect());
  client.until([&] { return client.session.trouble().ends_with("Connection refused"); });

  const test::FaultProxy door({asio::ip::make_address(node.address()), node.port()},
                              {asio::ip::address_v4::loopback(), port});
  client.finish(connecting);
  EXPECT_EQ(client.session.trouble(), "");
}

TEST(ConnectPlain, StopsWaitingWhenClosed) {
  Client client(options_for({.host = "127.0.0.1", .port = node::free_port()}));
  auto connecting = client.start(client.session.connect());
  client.run(client.session.close());
  EXPECT_THAT([&] { client.finish(connecting); }, fails_as(Failure::unavailable));
}

}  // namespace
}  // namespace onehop::net
