#pragma once

#include <memory>
#include <vector>

#include "onehop/http/target.hpp"
#include "onehop/http/writer.hpp"

namespace onehop::http {

// Every buffer that a request needs. A connection borrows one only while it has a request, so an idle
// connection costs almost nothing and a request allocates nothing.
struct Workspace {
  Workspace(const ServerOptions& options, const ReplyContext& context)
      : reader(options), writer(reader, context) {}

  Reader reader;
  Target target;
  Writer writer;
  std::string token_name;  // a copy, because the tokens may be replaced while the request runs
};

class WorkspacePool {
 public:
  WorkspacePool(const ServerOptions& options, const ReplyContext& context)
      : options_(options), context_(context) {}

  std::unique_ptr<Workspace> take(Socket& socket) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Workspace>(options_, context_));
    std::unique_ptr<Workspace> workspace = std::move(spare_.back());
    spare_.pop_back();
    workspace->reader.attach(socket);
    workspace->writer.attach(socket);
    return workspace;
  }

  void give_back(std::unique_ptr<Workspace> workspace) {
    if (workspace && spare_.size() < options_.max_requests) spare_.push_back(std::move(workspace));
  }

 private:
  const ServerOptions& options_;
  const ReplyContext& context_;
  std::vector<std::unique_ptr<Workspace>> spare_;
};

}  // namespace onehop::http
