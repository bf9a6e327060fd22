#include "app/server.hpp"

#include <csignal>
#include <sstream>

#include <fmt/format.h>

#include "onehop/async/task.hpp"
#include "onehop/store/digest.hpp"
#include "support/content.hpp"

namespace onehop::test {
namespace {

constexpr std::uint64_t load_clients = 4;

Arguments serve_command(const Arguments& arguments) {
  Arguments argv{ONEHOP_PROGRAM, "serve", "--listen", "127.0.0.1:0"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return argv;
}

// Every tenth has chunks.
std::string load_content(std::uint64_t seed) {
  return random_bytes(seed / load_clients % 10 == 9 ? 300'000 : 2'000, seed);
}

}  // namespace

void await(std::string_view what, const std::function<bool()>& condition) {
  for (const auto deadline = Clock::now() + 3min; !condition(); std::this_thread::sleep_for(20ms)) {
    if (Clock::now() > deadline) throw std::runtime_error(fmt::format("waited in vain until {}", what));
  }
}

std::string blob_path(std::string_view bucket, std::string_view content) {
  return fmt::format("/v1/blobs/{}/{}", bucket, store::Digest::of(content).hex());
}

Arguments using_node(const node::Access& access, const Arguments& more) {
  Arguments arguments{"--cassandra", fmt::format("{}:{}", access.host, access.port)};
  for (const auto& [key, value] :
       std::map<std::string, std::string>{{"user", access.user},
                                          {"password", access.password},
                                          {"tls.enabled", access.ca_file.empty() ? "" : "true"},
                                          {"tls.ca_file", access.ca_file},
                                          {"tls.certificate_file", access.certificate_file},
                                          {"tls.key_file", access.key_file}}) {
    if (!value.empty()) arguments.push_back(fmt::format("--set=cassandra.{}={}", key, value));
  }
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

Server::Server(const Arguments& arguments) : process_({.argv = serve_command(arguments), .log = log_}) {}

Server::~Server() {
  if (process_.running()) EXPECT_EQ(process_.stop().code, 0);
  EXPECT_THAT(log(), testing::Not(testing::HasSubstr("Sanitizer")));
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0)
    std::cerr << "The server's log:\n" << log().substr(0, 20'000);
}

const Server& Server::ready() const {
  await("the server is ready", [this] { return ask("GET /readyz").status == 200; });
  return *this;
}

std::uint16_t Server::port() const {
  await("the server listens", [this] {
    constexpr std::string_view lead = "listening on http://127.0.0.1:";
    if (port_ != 0) return true;
    const std::string text = log();
    if (const auto at = text.find(lead); at != std::string::npos)
      port_ = static_cast<std::uint16_t>(std::stoi(text.substr(at + lead.size())));
    return port_ != 0 || !process_.running();
  });
  return port_;
}

http::Reply Server::ask(std::string_view line, std::string_view headers) const {
  http::Client client(port());
  client.send(http::head(line, headers));
  return line.starts_with("HEAD") ? client.read_head() : client.read_reply();
}

http::Reply Server::send(std::string_view line, std::string_view body) const {
  return http::Client(port()).ask(
      http::head(line, fmt::format("Content-Length: {}\r\n", body.size())).append(body));
}

std::string Server::upload(std::string_view bucket, std::string_view content) const {
  http::Reply reply = send(fmt::format("POST /v1/blobs/{}", bucket), content);
  EXPECT_EQ(reply.status, 201) << reply.body;
  EXPECT_EQ(reply.headers["Location"], blob_path(bucket, content));
  return reply.headers["Location"];
}

std::int64_t Server::metric(std::string_view start) const {
  std::istringstream lines(ask("GET /metrics").body);
  std::optional<double> sum;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(fmt::format("onehop_{}", start)))
      sum = sum.value_or(0) + std::stod(line.substr(line.rfind(' ')));
  }
  EXPECT_TRUE(sum) << "no metric starts with " << start;
  return static_cast<std::int64_t>(sum.value_or(0));
}

Load::Load(const Server& server, std::string bucket) : bucket_(std::move(bucket)) {
  for (std::uint64_t client = 0; client < load_clients; ++client) {
    clients_.emplace_back(
        [this, port = server.port(), client](const std::stop_token& stop) { run(stop, port, client); });
  }
}

void Load::run(const std::stop_token& stop, std::uint16_t port, std::uint64_t client) try {
  http::Client connection(port);
  std::mt19937_64 random(client);
  for (std::uint64_t seed = client; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
    std::unique_lock lock(mutex_);
    const bool uploading = tally_.stored.empty() || random() % 4 == 0;
    const std::uint64_t chosen =
        uploading ? seed += load_clients : tally_.stored[random() % tally_.stored.size()];
    lock.unlock();

    const std::string content = load_content(chosen);
    const http::Reply reply = connection.ask(uploading ? http::post("/v1/blobs/" + bucket_, content)
                                                       : http::head("GET " + blob_path(bucket_, content)));
    lock.lock();
    if (uploading && reply.status == 201) {
      tally_.stored.push_back(chosen);
    } else if (!uploading && reply.body == content) {
      ++tally_.reads;
    } else {
      tally_.failures.push_back(
          fmt::format("{} {}: {:.200}", uploading ? "POST" : "GET", reply.status, reply.body));
    }
    lock.unlock();
  }
} catch (const std::exception& error) {
  const std::lock_guard lock(mutex_);
  tally_.failures.emplace_back(error.what());
}

void Load::progress(std::size_t blobs) const {
  const auto stored = [this] {
    const std::lock_guard lock(mutex_);
    return tally_.stored.size();
  };
  await("more blobs are stored", [&, goal = stored() + blobs] { return stored() >= goal; });
}

Load::Tally Load::finish() {
  clients_.clear();
  return tally_;
}

void Load::expect_nothing_lost(const Server& server) const {
  http::Client connection(server.port());
  for (const std::uint64_t seed : tally_.stored) {
    const std::string content = load_content(seed);
    const http::Reply reply = connection.ask(http::head("GET " + blob_path(bucket_, content)));
    ASSERT_TRUE(reply.body == content) << "blob " << seed << " gives " << reply.status;
  }
}

}  // namespace onehop::test
