#include "onehop/http/readiness.hpp"

#include <memory>
#include <system_error>

#include <boost/asio/recycling_allocator.hpp>

namespace onehop::http {
namespace {

using Handler = asio::async_result<asio::use_awaitable_t<Executor>, void()>::handler_type;

class EdgeWait : public asio::detail::reactor_op {
 public:
  explicit EdgeWait(Handler handler) : reactor_op({}, &on_edge, &on_complete), handler_(std::move(handler)) {}

  static EdgeWait* make(Handler handler) {
    return std::construct_at(Allocator().allocate(1), std::move(handler));
  }

 private:
  using Allocator = asio::recycling_allocator<EdgeWait>;

  // "Exhausted" makes the reactor hold the next wait back until it has seen another edge.
  static status on_edge(reactor_op*) { return done_and_exhausted; }

  // There is no scheduler if the io_context is being destroyed.
  static void on_complete(void* scheduler, asio::detail::operation* base, const boost::system::error_code&,
                          std::size_t) {
    auto* self = static_cast<EdgeWait*>(base);
    Handler handler = std::move(self->handler_);
    std::destroy_at(self);
    Allocator().deallocate(self, 1);
    if (scheduler != nullptr) handler();
  }

  Handler handler_;
};

}  // namespace

Readiness::Readiness(const Executor& executor, FileDescriptor descriptor)
    : descriptor_(std::move(descriptor)), reactor_(asio::use_service<Reactor>(executor.context())) {
  reactor_.init_task();
  if (const int error = reactor_.register_descriptor(fd(), state_)) {
    reactor_.cleanup_descriptor_data(state_);
    throw std::system_error(error, std::system_category(), "cannot watch a socket");
  }
}

Readiness::~Readiness() {
  // Closing alone would leave it in the epoll set while a forked child still holds a copy.
  reactor_.deregister_descriptor(fd(), state_, /*closing=*/false);
  reactor_.cleanup_descriptor_data(state_);
}

Task<> Readiness::wait(int direction) {
  return asio::async_initiate<decltype(use_task), void()>(
      [this, direction](Handler handler) {
        reactor_.start_op(direction, fd(), state_, EdgeWait::make(std::move(handler)),
                          /*is_continuation=*/false, /*allow_speculative=*/true);
      },
      use_task);
}

}  // namespace onehop::http
