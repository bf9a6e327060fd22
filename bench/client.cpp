// Drives our CQL client alone, as the peers' clients are driven, and prints what that cost.
#include <CLI/CLI.hpp>
#include <sys/resource.h>

#include "onehop/async/future.hpp"
#include "onehop/net/statements.hpp"

namespace onehop::bench {
namespace {

constexpr std::int64_t keys = 10'000;
constexpr std::int64_t key_stride = 7'919;  // as the peers'
constexpr std::size_t value_size = 100;

struct Job {
  std::string node;
  std::string keyspace;
  std::string operation = "read";
  std::int64_t in_flight = 1;
  std::int64_t requests = 10'000;
};

struct Usage {
  static Usage now() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](timeval time) {
      return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    };
    return {std::chrono::duration<double>(Clock::now().time_since_epoch()).count(), seconds(usage.ru_utime),
            seconds(usage.ru_stime)};
  }

  double elapsed;
  double user;
  double system;
};

class Load {
 public:
  Load(net::Session& session, const Job& job)
      : session_(session),
        job_(job),
        select_(session, fmt::format("SELECT value FROM {}.kv WHERE key = ?", job.keyspace)),
        insert_(session, fmt::format("INSERT INTO {}.kv (key, value) VALUES (?, ?)", job.keyspace),
                net::Idempotent::yes) {}

  Task<> run(std::int64_t requests) {
    left_ = requests;
    std::vector<async::Future<>> loops;
    for (auto left = job_.in_flight; left > 0; --left) {
      loops.emplace_back(session_.executor(), job_.operation == "read" ? read() : write());
    }
    for (const auto& loop : loops) co_await loop.get();
  }

 private:
  Task<> read() {
    while (left_ > 0) {
      const auto row =
          co_await select_(--left_ * key_stride % keys).first({.consistency = cql::Consistency::local_one});
      if (!row || std::get<0>(*row).size() != value_size)
        throw std::runtime_error("a row is missing or wrong");
    }
  }

  Task<> write() {
    while (left_ > 0) co_await insert_(--left_ * key_stride % keys, value_).run();
  }

  net::Session& session_;
  const Job& job_;
  net::Query<std::tuple<Bytes>(std::int64_t)> select_;
  net::Write<std::int64_t, std::string_view> insert_;
  std::string value_ = std::string(value_size, 'v');
  std::int64_t left_ = 0;
};

Task<> measure(net::Session& session, Load& load, std::int64_t requests) {
  co_await session.connect();
  co_await load.run(requests / 10);
  const Usage before = Usage::now();
  co_await load.run(requests);
  const Usage after = Usage::now();
  fmt::print(R"({{"requests": {}, "seconds": {}, "user_seconds": {}, "system_seconds": {}}})"
             "\n",
             requests, after.elapsed - before.elapsed, after.user - before.user,
             after.system - before.system);
}

void run(const Job& job) {
  asio::io_context io(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO);
  net::Session session(io.get_executor(), {.contact_points = {net::Address::parse(job.node)}});
  Load load(session, job);
  std::exception_ptr failure;
  asio::co_spawn(io.get_executor(), measure(session, load, job.requests), [&](std::exception_ptr outcome) {
    failure = std::move(outcome);
    asio::co_spawn(io.get_executor(), session.close(), [](const std::exception_ptr& /*outcome*/) {});
  });
  io.run();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace
}  // namespace onehop::bench

int main(int argc, char** argv) try {
  onehop::bench::Job job;
  CLI::App program("Times prepared reads or writes of KEYSPACE.kv through onehop's CQL client.");
  program.add_option("--node", job.node)->required();
  program.add_option("--keyspace", job.keyspace);
  program.add_option("--op", job.operation)->check(CLI::IsMember({"read", "write"}));
  program.add_option("--in-flight", job.in_flight);
  program.add_option("--requests", job.requests);
  CLI11_PARSE(program, argc, argv);
  onehop::bench::run(job);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
