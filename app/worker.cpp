#include "onehop/app/worker.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/http/routes/blobs.hpp"
#include "onehop/http/routes/contacts.hpp"
#include "onehop/http/routes/indexes.hpp"
#include "onehop/http/routes/mail.hpp"
#include "onehop/http/routes/series/routes.hpp"
#include "onehop/http/routes/store_errors.hpp"

namespace onehop::app {
namespace {

http::ServerOptions with_store_errors(http::ServerOptions options) {
  options.translate = http::translate_store_error;
  return options;
}

}  // namespace

Worker::Worker(const Config& config, store::Instance& instance, http::FileDescriptor listener,
               http::Router router)
    : session_(io_.get_executor(), config.cassandra),
      database_(session_, instance),
      indexes_(database_, config.indexes),
      blobs_(database_, config.blobs),
      mail_(database_, config.mail, config.blobs),
      series_(database_, config.series),
      contacts_(database_, config.contacts),
      server_(io_.get_executor(), std::move(listener), add_store_routes(std::move(router)),
              with_store_errors(config.server)) {}

Worker::~Worker() {
  keep_running_.reset();
  if (thread_.joinable()) thread_.join();
}

http::Router Worker::add_store_routes(http::Router router) {
  http::add_blob_routes(router, blobs_);
  http::add_index_routes(router, indexes_);
  http::add_mail_routes(router, mail_);
  http::add_series_routes(router, series_);
  http::add_contact_routes(router, contacts_);
  return router;
}

void Worker::start() {
  asio::co_spawn(io_.get_executor(), serve(), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
  thread_ = std::thread([this] { io_.run(); });
}

Task<> Worker::serve() {
  co_await server_.run();
  scope_.cancel();
  co_await session_.close();
  co_await scope_.join();
  stopped_ = true;
}

void Worker::connect() {
  asio::post(io_, [this] { scope_.spawn(session_.connect()); });
}

void Worker::stop() {
  asio::post(io_, [this] { server_.stop(); });
}

void Worker::replace(std::shared_ptr<const http::Credentials> credentials) {
  asio::post(io_, std::bind_front(&http::Server::replace, &server_, std::move(credentials)));
}

Task<WorkerReport> Worker::report() {
  return async::offload(io_.get_executor(), [this] {
    return WorkerReport{.trouble = database_.trouble(),
                        .cluster_name = session_.topology()->cluster_name,
                        .local_dc = session_.topology()->local_dc,
                        .nodes = session_.node_statuses(database_.instance.options.keyspace),
                        .http = server_.stats(),
                        .cql = session_.stats(),
                        .store = database_.stats,
                        .cache_bytes = database_.cache.bytes()};
  });
}

}  // namespace onehop::app
