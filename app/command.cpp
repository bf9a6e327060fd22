#include "onehop/app/command.hpp"

#include <csignal>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_future.hpp>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "onehop/app/backend.hpp"
#include "onehop/app/job_thread.hpp"

namespace onehop::app {
namespace {

using namespace std::chrono_literals;

class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() {
    if (terminal_) std::fputs("\33[K", stderr);
  }

  void show(const store::Progress::Step& step) {
    if (step.name.empty()) return;
    const double share =
        step.total == 0 ? 0 : std::min(1.0, static_cast<double>(step.done) / static_cast<double>(step.total));
    const std::string amount =
        step.total == 0 ? fmt::to_string(step.done) : fmt::format("{:.0f}%", share * 100);
    if (terminal_) {
      fmt::print(stderr, "[{:<30}] {} {}\33[K\r", std::string(static_cast<std::size_t>(share * 30), '#'),
                 amount, step.name);
    } else if (Clock::now() > next_line_) {
      spdlog::info("{}: {}", step.name, amount);
      next_line_ = Clock::now() + 30s;
    }
  }

 private:
  bool terminal_ = ::isatty(STDERR_FILENO) == 1;
  Instant next_line_ = Clock::now() + 1s;
};

class Command {
 public:
  Command(Executor executor, Config config)
      : config_(std::move(config)),
        signals_(executor, SIGTERM, SIGINT),
        backend_(executor, config_),
        scope_(executor) {}

  Task<> run(store::Job job, const store::Progress& progress) {
    scope_.spawn(watch(std::move(job), progress));
    const auto [finished, signal] = co_await signals_.async_wait(asio::as_tuple(use_task));
    signals_.clear();  // A second signal ends the process at once.
    scope_.cancel();
    if (thread_) thread_->cancel();
    while (thread_ && !thread_->ended()) co_await async::sleep_for(5ms);
    co_await backend_.close();
    co_await scope_.join();
    if (!finished) throw std::runtime_error("interrupted");
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Task<> watch(store::Job job, const store::Progress& progress) {
    try {
      co_await backend_.open();
      thread_.emplace(config_, backend_.instance(), std::move(job));
      for (ProgressDisplay display; !thread_->ended(); co_await async::sleep_for(100ms))
        display.show(progress.get());
      thread_->check();
    } catch (...) {
      failure_ = std::current_exception();
    }
    asio::post(signals_.get_executor(), [this] { signals_.cancel(); });
  }

  Config config_;
  asio::signal_set signals_;
  Backend backend_;
  async::Scope scope_;
  std::optional<JobThread> thread_;
  std::exception_ptr failure_;
};

}  // namespace

void run_command(Config config, store::Job job, const store::Progress& progress) {
  std::signal(SIGPIPE, SIG_IGN);
  asio::io_context io(1);
  Command command(io.get_executor(), std::move(config));
  auto outcome = asio::co_spawn(io.get_executor(), command.run(std::move(job), progress), asio::use_future);
  io.run();
  outcome.get();
}

}  // namespace onehop::app
