#pragma once

#include <future>
#include <thread>

#include "onehop/app/config.hpp"
#include "onehop/store/job.hpp"

namespace onehop::app {

// A thread for one job, with its own connections to Cassandra, so that the job delays no request.
class JobThread {
 public:
  // Starts at once. The keyspace must be open.
  JobThread(const Config& config, store::Instance& instance, store::Job job);
  ~JobThread();

  void cancel();
  bool ended() const { return outcome_.wait_for(Duration()) == std::future_status::ready; }
  // Once it has ended: throws what the job threw.
  void check() const { outcome_.get(); }

  // From any thread.
  Task<store::Stats> stats();

 private:
  Task<> run();
  Task<> run_job();

  asio::io_context io_{1};
  asio::executor_work_guard<Executor> keep_running_{io_.get_executor()};
  async::Scope scope_{io_.get_executor()};
  net::Session session_;
  store::Database database_;
  store::Job job_;
  std::exception_ptr failure_;
  std::shared_future<void> outcome_;
  std::thread thread_;
};

}  // namespace onehop::app
