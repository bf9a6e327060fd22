#pragma once

#include <atomic>
#include <thread>

#include "onehop/app/config.hpp"
#include "onehop/app/report.hpp"
#include "onehop/http/server.hpp"
#include "onehop/store/blob/blob_store.hpp"
#include "onehop/store/contacts/contact_store.hpp"
#include "onehop/store/index/index_store.hpp"
#include "onehop/store/mail/mail_store.hpp"
#include "onehop/store/series/series_store.hpp"

namespace onehop::app {

// A thread that serves requests, with its own listener, connections to Cassandra, stores and cache.
class Worker {
 public:
  // `router` has the routes that do not belong to a store.
  Worker(const Config& config, store::Instance& instance, http::FileDescriptor listener, http::Router router);
  ~Worker();

  // Until connect(), requests to the stores get 503.
  void start();
  void connect();

  // Lets the requests in progress finish. The thread stays, to answer report(), until destruction.
  void stop();
  bool stopped() const { return stopped_; }

  // From any thread.
  Task<WorkerReport> report();
  void replace(std::shared_ptr<const http::Credentials> credentials);
  const http::Router& router() const { return server_.router(); }

 private:
  http::Router add_store_routes(http::Router router);
  Task<> serve();

  asio::io_context io_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  asio::executor_work_guard<Executor> keep_running_{io_.get_executor()};
  async::Scope scope_{io_.get_executor()};
  net::Session session_;
  store::Database database_;
  store::indexes::IndexStore indexes_;
  store::BlobStore blobs_;
  store::mail::MailStore mail_;
  store::series::SeriesStore series_;
  store::contacts::ContactStore contacts_;
  http::Server server_;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace onehop::app
