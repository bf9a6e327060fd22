#pragma once

#include "onehop/app/config.hpp"

namespace onehop::app {

// Sends the log to standard error, as text or as one JSON object a line.
void start_log(const LogOptions& options);

// The process's last words: a plain line, unless the log is JSON.
void log_fatal(const LogOptions& options, std::string_view message);

// A line for each request. A thread of its own writes them, and drops the oldest rather than hold requests
// up.
class AccessLog {
 public:
  explicit AccessLog(const LogOptions& options);
  ~AccessLog();

  // From any thread.
  void write(const http::Served& request) const;
  std::size_t dropped() const;

 private:
  struct Queue;

  bool json_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace onehop::app
