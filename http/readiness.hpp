#pragma once

#include <boost/asio/detail/reactor.hpp>

#include "onehop/async/task.hpp"
#include "onehop/http/file_descriptor.hpp"

namespace onehop::http {

// A non-blocking descriptor that waits for epoll's edges without a system call of its own.
//
// Asio's sockets cannot: async_read_some first tries a read, which between two requests always fails, and
// async_wait calls epoll_ctl. So this class, and no other, speaks to Asio's reactor directly.
class Readiness {
 public:
  Readiness(const Executor& executor, FileDescriptor descriptor);
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;
  ~Readiness();

  int fd() const { return descriptor_.get(); }

  // Each ends once there has been an edge since it last ended, and may end without cause. Only interrupt()
  // cuts it short; cancellation does not.
  Task<> readable() { return wait(Reactor::read_op); }
  Task<> writable() { return wait(Reactor::write_op); }
  void interrupt() { reactor_.cancel_ops(fd(), state_); }

 private:
  using Reactor = asio::detail::reactor;

  Task<> wait(int direction);

  FileDescriptor descriptor_;
  Reactor& reactor_;
  Reactor::per_descriptor_data state_{};
};

}  // namespace onehop::http
