#include "onehop/app/serve.hpp"

#include <csignal>
#include <list>

#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_future.hpp>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "onehop/app/backend.hpp"
#include "onehop/app/job_thread.hpp"
#include "onehop/app/operator_routes.hpp"
#include "onehop/app/worker.hpp"
#include "onehop/async/offload.hpp"
#include "onehop/store/contacts/stores.hpp"
#include "onehop/store/gc/jobs.hpp"
#include "onehop/store/index/sweep.hpp"
#include "onehop/store/series/sealer.hpp"

namespace onehop::app {
namespace {

constexpr Duration worker_poll = std::chrono::milliseconds(5);

// The usual soft limit, 1,024, is there for programs that use select().
void allow_many_connections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// Each runs until it is cancelled, and outlives its own failures.
std::vector<store::Job> background_jobs(const Config& config) {
  std::vector<store::Job> jobs;
  jobs.push_back(store::indexes::background_sweep(config.indexes));
  if (config.gc.interval > Duration()) jobs.push_back(store::collect_regularly(config.gc));
  jobs.push_back(store::series::sealing_job(config.series));
  if (!config.contacts.sql.url.empty()) jobs.push_back(store::contacts::outbox_job(config.contacts));
  return jobs;
}

// The main thread: it starts and stops the workers, and in between does the housekeeping.
class Service {
 public:
  Service(Executor executor, Config config)
      : executor_(executor),
        config_(std::move(config)),
        signals_(executor, SIGTERM, SIGINT),
        listeners_(http::listen_on(config_.listen, config_.store.threads)),
        backend_(executor, config_),
        starting_(executor) {
    const http::Router routes = operator_routes(config_, [this] { return reports(); });
    for (auto& listener : listeners_.sockets) {
      workers_.emplace_back(config_, backend_.instance(), std::move(listener), routes);
    }
  }

  Task<> run() {
    for (Worker& worker : workers_) worker.start();
    spdlog::info("listening on http://{}", listeners_.address);
    starting_.spawn(start());
    co_await signals_.async_wait(asio::as_tuple(use_task));
    signals_.clear();  // A second signal ends the process at once.

    if (!failure_) spdlog::info("stopping");
    starting_.cancel();
    for (Worker& worker : workers_) worker.stop();
    for (JobThread& job : jobs_) job.cancel();
    while (!std::ranges::all_of(workers_, &Worker::stopped) || !std::ranges::all_of(jobs_, &JobThread::ended))
      co_await async::sleep_for(worker_poll);
    co_await backend_.close();
    co_await starting_.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Task<> start() {
    try {
      co_await backend_.open();
      for (Worker& worker : workers_) worker.connect();
      for (store::Job& job : background_jobs(config_))
        jobs_.emplace_back(config_, backend_.instance(), std::move(job));
      while (!std::ranges::all_of(co_await reports(), &std::string::empty, &Report::trouble)) {
        co_await async::sleep_for(worker_poll);
      }
      spdlog::info("ready: serving keyspace {} on http://{}", config_.store.keyspace, listeners_.address);
    } catch (...) {
      if (starting_.cancelled()) co_return;
      failure_ = std::current_exception();
      asio::post(executor_, [this] { signals_.cancel(); });
    }
  }

  Task<std::vector<Report>> reports() {
    const std::string trouble = co_await async::offload(executor_, [this] { return backend_.trouble(); });
    std::vector<Report> all;
    for (Worker& worker : workers_) {
      all.push_back(co_await worker.report());
      if (!trouble.empty()) all.back().trouble = trouble;
    }
    // The list is complete once there is no trouble, and only then may another thread walk it.
    if (!trouble.empty()) co_return all;
    for (JobThread& job : jobs_) all.front().jobs.push_back(co_await job.stats());
    co_return all;
  }

  Executor executor_;
  Config config_;
  asio::signal_set signals_;
  http::Listeners listeners_;
  Backend backend_;
  std::list<Worker> workers_;
  std::list<JobThread> jobs_;
  async::Scope starting_;
  std::exception_ptr failure_;
};

}  // namespace

void serve(Config config) {
  allow_many_connections();
  std::signal(SIGPIPE, SIG_IGN);
  asio::io_context io(1);
  Service service(io.get_executor(), std::move(config));
  auto outcome = asio::co_spawn(io.get_executor(), service.run(), asio::use_future);
  io.run();
  outcome.get();
}

}  // namespace onehop::app
