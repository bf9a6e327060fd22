#pragma once

#include <list>

#include <boost/asio/signal_set.hpp>

#include "onehop/app/backend.hpp"
#include "onehop/app/job_thread.hpp"

namespace onehop::app {

// What `serve` and the other commands share: the backend, jobs, the wait for a signal, and the order in which
// all of that ends.
class MainThread {
 public:
  explicit MainThread(Config& config);

  Executor executor() { return io_.get_executor(); }
  Backend& backend() { return backend_; }

  // The backend must be open.
  JobThread& start_job(store::Job job);

  // The task runs during run(), and ends it by returning or throwing.
  void spawn(Task<> task);

  // Runs until SIGTERM, SIGINT or the end of a task. Then it cancels the tasks and jobs, waits for `drain`,
  // and closes the backend. Throws what a task threw, and otherwise tells whether a signal came.
  bool run(const std::function<Task<>()>& drain = {});

 private:
  Task<> watch(Task<> task);
  Task<bool> wait_and_stop(std::function<Task<>()> drain);

  const Config& config_;
  asio::io_context io_{1};
  asio::signal_set signals_;
  Backend backend_;
  std::list<JobThread> jobs_;
  async::Scope tasks_{executor()};
  std::exception_ptr failure_;
};

// For conditions that other threads bring about, and that are awaited only at the start and the end.
Task<> poll_until(std::function<bool()> condition);

}  // namespace onehop::app
