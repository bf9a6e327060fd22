#pragma once

#include <future>
#include <sstream>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_future.hpp>
#include <gmock/gmock.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include "onehop/net/statements.hpp"
#include "onehop/node/cluster.hpp"

namespace onehop::net {

using namespace std::chrono_literals;

// Cassandra's own limits are for idle machines.
inline node::Settings patient_settings() {
  return {{"read_request_timeout", "60s"},
          {"write_request_timeout", "60s"},
          {"range_request_timeout", "60s"},
          {"cas_contention_timeout", "60s"},
          {"request_timeout", "60s"}};
}

// Each starts on first use, and is shared by the tests of the program.
inline const node::Node& plain_node() {
  static const node::Cluster cluster({.settings = patient_settings()});
  return cluster[0];
}

inline const node::Node& secure_node() {
  static const node::Cluster cluster(
      {.password = true, .tls = node::Tls::mutual, .settings = patient_settings()});
  return cluster[0];
}

inline SessionOptions options_for(const node::Access& access) {
  return {.contact_points = {{access.host, access.port}},
          .connection = {.user = access.user,
                         .password = access.password,
                         .tls = {!access.ca_file.empty(), access.ca_file, access.certificate_file,
                                 access.key_file},
                         .connect_timeout = 60s,
                         .heartbeat_timeout = 60s},
          .request_timeout = 60s,
          .hedging = false};
}

// A session whose event loop turns only while the test waits, so that tests read as plain, blocking code.
class Client {
 public:
  explicit Client(SessionOptions options) : session(loop_.get_executor(), std::move(options)) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    try {
      run(session.close());
    } catch (const std::exception& error) {
      ADD_FAILURE() << "close() failed: " << error.what();
    }
  }

  void until(const std::function<bool()>& condition) {
    for (const Instant deadline = Clock::now() + 2min; !condition(); loop_.run_one_for(10ms)) {
      if (Clock::now() > deadline) throw std::logic_error("the test waited in vain");
      loop_.restart();
    }
  }

  void pause(Duration time) {
    until([end = Clock::now() + time] { return Clock::now() > end; });
  }

  std::future<void> start(Task<> task) { return asio::co_spawn(loop_, std::move(task), asio::use_future); }

  template <class T>
  std::future<void> start(Task<T> task, std::optional<T>& result) {
    return start(keep(std::move(task), result));
  }

  void finish(std::future<void>& task) {
    until([&] { return task.wait_for(0s) == std::future_status::ready; });
    task.get();
  }

  void run(Task<> task) {
    auto running = start(std::move(task));
    finish(running);
  }

  template <class T>
  T run(Task<T> task) {
    std::optional<T> result;
    run(keep(std::move(task), result));
    return std::move(*result);
  }

  // Runs task(0) to task(count - 1), a hundred at a time.
  void run_many(int count, const std::function<Task<>(int)>& task) {
    for (int next = 0; next < count;) {
      std::vector<std::future<void>> running;
      while (next < count && running.size() < 100) running.push_back(start(task(next++)));
      for (auto& one : running) until([&] { return one.wait_for(0s) == std::future_status::ready; });
      for (auto& one : running) one.get();
    }
  }

  void connect() { run(session.connect()); }
  void change_schema(std::string text) { run(session.change_schema(std::move(text))); }

 private:
  template <class T>
  static Task<> keep(Task<T> task, std::optional<T>& result) {
    result.emplace(co_await std::move(task));
  }

  asio::io_context loop_;

 public:
  Session session;
};

template <class T>
Task<> ignoring_result(Task<T> task) {
  co_await std::move(task);
}

inline auto fails_as(Failure kind, const std::string& text = "") {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::kind, kind),
                                               testing::Property(&Error::what, testing::HasSubstr(text))));
}

// What is logged during its life.
class CapturedLog {
 public:
  CapturedLog() {
    spdlog::set_default_logger(
        std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_mt>(text_)));
  }
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  ~CapturedLog() { spdlog::set_default_logger(previous_); }

  bool has(std::string_view text) const { return text_.view().find(text) != std::string_view::npos; }
  std::string take() { return std::exchange(text_, {}).str(); }

 private:
  std::ostringstream text_;
  std::shared_ptr<spdlog::logger> previous_ = spdlog::default_logger();
};

}  // namespace onehop::net
