#include "onehop/app/serve.hpp"

#include <csignal>

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "onehop/app/credentials.hpp"
#include "onehop/app/logging.hpp"
#include "onehop/app/main_thread.hpp"
#include "onehop/app/operator_routes.hpp"
#include "onehop/app/worker.hpp"
#include "onehop/async/offload.hpp"
#include "onehop/store/contacts/stores.hpp"
#include "onehop/store/gc/jobs.hpp"
#include "onehop/store/index/sweep.hpp"
#include "onehop/store/series/sealer.hpp"

namespace onehop::app {
namespace {

// The usual soft limit, 1,024, is there for programs that use select().
void allow_many_connections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// It runs until it is cancelled, and outlives its own failures.
struct BackgroundJob {
  std::string name;
  store::Progress progress{};
  JobThread* thread = nullptr;
};

class Service {
 public:
  Service(Config config, const ConfigSources& sources)
      : config_(std::move(config)),
        sources_(sources),
        credentials_(load_credentials(config_)),
        listeners_(
            http::listen_on(config_.listen, config_.store.threads,
                            credentials_->tokens ? http::Clients::with_tokens : http::Clients::anonymous)),
        main_(config_),
        hangups_(main_.executor(), SIGHUP) {
    config_.server.credentials = credentials_;
    config_.server.any_host = !listeners_.loopback && config_.server.allowed_hosts.empty();
    if (config_.log.access)
      config_.server.access_log = std::bind_front(&AccessLog::write, &access_log_.emplace(config_.log));

    const http::Router routes = operator_routes(config_, [this] { return report(); });
    for (auto& listener : listeners_.sockets)
      workers_.emplace_back(config_, main_.backend().instance(), std::move(listener), routes);
  }

  void run() {
    for (Worker& worker : workers_) worker.start();
    spdlog::info("listening on {}", url());
    if (!listeners_.loopback && !credentials_->certificate)
      spdlog::warn("tokens cross the network in the clear: set server.tls, unless a proxy encrypts them");
    main_.spawn(start());
    main_.spawn(reload_on_hangups());
    main_.run([this] { return drain(); });
  }

 private:
  std::string url() const {
    return fmt::format("{}://{}", credentials_->certificate ? "https" : "http", listeners_.address);
  }

  Task<> start() {
    co_await main_.backend().open();
    for (Worker& worker : workers_) worker.connect();
    start_background_jobs();
    while (!(co_await report()).trouble.empty()) co_await async::sleep_for(std::chrono::milliseconds(5));
    spdlog::info("ready: serving keyspace {} on {}", config_.store.keyspace, url());
    co_await async::sleep_until(Instant::max());
  }

  void start_background_jobs() {
    const auto start = [this](const std::string& name, auto make_job) {
      BackgroundJob& job = jobs_.emplace_back();
      job.name = name;
      job.thread = &main_.start_job(make_job(job.progress));
    };
    start("index sweeps", std::bind_front(store::indexes::background_sweep, config_.indexes));
    if (config_.gc.interval > Duration())
      start("garbage collection", std::bind_front(store::collect_regularly, config_.gc));
    start("series sealing", [this](store::Progress&) { return store::series::sealing_job(config_.series); });
    if (!config_.contacts.sql.url.empty())
      start("contacts outbox",
            [this](store::Progress&) { return store::contacts::outbox_job(config_.contacts); });
  }

  Task<> reload_on_hangups() {
    while (true) {
      co_await hangups_.async_wait(use_task);
      credentials_ = co_await async::offload(main_.backend().instance().cpu_pool.get_executor(),
                                             [this] { return reload_credentials(sources_, *credentials_); });
      for (Worker& worker : workers_) worker.replace(credentials_);
    }
  }

  Task<> drain() {
    for (Worker& worker : workers_) worker.stop();
    return poll_until([this] { return std::ranges::all_of(workers_, &Worker::stopped); });
  }

  // On any thread.
  Task<Report> report() {
    Report all{.uptime = Clock::now() - started_,
               .log_lines_dropped = access_log_ ? access_log_->dropped() : 0};
    all.trouble = co_await async::offload(main_.executor(), [this] { return main_.backend().trouble(); });
    // The list is complete once the backend has no trouble, and only then may another thread walk it.
    if (all.trouble.empty()) {
      for (BackgroundJob& job : jobs_)
        all.jobs.push_back({job.name, job.progress.get(), co_await job.thread->stats()});
    }
    for (Worker& worker : workers_) {
      all.workers.push_back(co_await worker.report());
      if (all.trouble.empty()) all.trouble = all.workers.back().trouble;
    }
    co_return all;
  }

  Config config_;
  const ConfigSources& sources_;
  const Instant started_ = Clock::now();
  std::shared_ptr<const http::Credentials> credentials_;
  http::Listeners listeners_;
  std::list<BackgroundJob> jobs_;
  MainThread main_;
  asio::signal_set hangups_;
  std::optional<AccessLog> access_log_;
  std::list<Worker> workers_;
};

}  // namespace

void serve(Config config, const ConfigSources& sources) {
  allow_many_connections();
  Service(std::move(config), sources).run();
}

}  // namespace onehop::app
