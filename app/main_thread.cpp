#include "onehop/app/main_thread.hpp"

#include <csignal>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_future.hpp>
#include <spdlog/spdlog.h>

namespace onehop::app {

MainThread::MainThread(Config& config)
    : config_(config), signals_(executor(), SIGTERM, SIGINT), backend_(executor(), config) {
  std::signal(SIGPIPE, SIG_IGN);
}

JobThread& MainThread::start_job(store::Job job) {
  return jobs_.emplace_back(config_, backend_.instance(), std::move(job));
}

void MainThread::spawn(Task<> task) {
  tasks_.spawn(watch(std::move(task)));
}

Task<> MainThread::watch(Task<> task) {
  try {
    co_await std::move(task);
  } catch (...) {
    if (!tasks_.cancelled()) failure_ = std::current_exception();
  }
  asio::post(io_, [this] { signals_.cancel(); });
}

bool MainThread::run(const std::function<Task<>()>& drain) {
  auto outcome = asio::co_spawn(executor(), wait_and_stop(drain), asio::use_future);
  io_.run();
  return outcome.get();
}

Task<bool> MainThread::wait_and_stop(std::function<Task<>()> drain) {
  const auto [task_ended, signal] = co_await signals_.async_wait(asio::as_tuple(use_task));
  signals_.clear();  // A second signal ends the process at once.
  if (!task_ended) spdlog::info("stopping");

  tasks_.cancel();
  for (JobThread& job : jobs_) job.cancel();
  if (drain) co_await drain();
  co_await poll_until([this] { return std::ranges::all_of(jobs_, &JobThread::ended); });
  co_await backend_.close();
  co_await tasks_.join();
  if (failure_) std::rethrow_exception(failure_);
  co_return !task_ended;
}

Task<> poll_until(std::function<bool()> condition) {
  while (!condition()) co_await async::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace onehop::app
