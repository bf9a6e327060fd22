#include "onehop/app/job_thread.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_future.hpp>

#include "onehop/async/offload.hpp"

namespace onehop::app {

JobThread::JobThread(const Config& config, store::Instance& instance, store::Job job)
    : session_(io_.get_executor(), config.cassandra), database_(session_, instance), job_(std::move(job)) {
  scope_.spawn(run_job());
  outcome_ = asio::co_spawn(io_.get_executor(), run(), asio::use_future);
  thread_ = std::thread([this] { io_.run(); });
}

JobThread::~JobThread() {
  keep_running_.reset();
  thread_.join();
}

Task<> JobThread::run() {
  co_await scope_.join();
  co_await session_.close();
  if (failure_) std::rethrow_exception(failure_);
}

Task<> JobThread::run_job() {
  try {
    co_await session_.connect();
    co_await job_(database_);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void JobThread::cancel() {
  asio::post(io_, [this] { scope_.cancel(); });
}

Task<store::Stats> JobThread::stats() {
  return async::offload(io_.get_executor(), [this] { return database_.stats; });
}

}  // namespace onehop::app
