#include "onehop/app/logging.hpp"

#include <spdlog/async_logger.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

namespace onehop::app {
namespace {

using http::quote_json;

constexpr std::size_t most_lines_waiting = 16384;
constexpr std::size_t longest_logged = 2048;  // of a method or path, which the client chooses

class QuotedMessage : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    out.append(quote_json({message.payload.data(), message.payload.size()}));
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<QuotedMessage>(); }
};

// `json_fields` is a pattern for what follows the time and level. In it, %q is the message as a JSON string.
spdlog::sink_ptr standard_error(bool json, const std::string& json_fields) {
  const std::string time = "%Y-%m-%dT%H:%M:%S.%eZ";
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<QuotedMessage>('q').set_pattern(
      json ? fmt::format(R"({{"time":"{}","level":"%l",{}}})", time, json_fields) : time + " %^%l%$ %v");
  auto sink = std::make_shared<spdlog::sinks::stderr_color_sink_mt>();
  sink->set_formatter(std::move(formatter));
  return sink;
}

}  // namespace

void start_log(const LogOptions& options) {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("onehop", standard_error(options.json, R"("message":%q)")));
  spdlog::set_level(options.level);
}

void log_fatal(const LogOptions& options, std::string_view message) {
  if (options.json) return spdlog::critical("{}", message);
  fmt::print(stderr, "onehop: {}\n", message);
}

// The writer's destructor lets it finish the lines that wait.
struct AccessLog::Queue {
  std::shared_ptr<spdlog::details::thread_pool> writer;
  std::shared_ptr<spdlog::logger> logger;
};

AccessLog::AccessLog(const LogOptions& options) : json_(options.json), queue_(std::make_unique<Queue>()) {
  queue_->writer = std::make_shared<spdlog::details::thread_pool>(most_lines_waiting, 1);
  queue_->logger =
      std::make_shared<spdlog::async_logger>("access", standard_error(json_, R"("message":"request",%v)"),
                                             queue_->writer, spdlog::async_overflow_policy::overrun_oldest);
}

AccessLog::~AccessLog() = default;

void AccessLog::write(const http::Served& request) const {
  const std::string_view method = request.method.substr(0, longest_logged);
  const std::string_view path = request.path.substr(0, longest_logged);
  const double milliseconds = std::chrono::duration<double, std::milli>(request.duration).count();
  if (json_) {
    queue_->logger->info(R"("id":"{}","client":"{}","token":"{}","method":{},"path":{},"route":"{}",)"
                         R"("status":{},"bytes":{},"ms":{:.3f})",
                         request.id, request.client, request.token_name, quote_json(method), quote_json(path),
                         request.route, request.status, request.bytes, milliseconds);
  } else {
    queue_->logger->info("request id={} client={} token={} method={} path={:?} status={} bytes={} ms={:.3f}",
                         request.id, request.client, request.token_name, method, path, request.status,
                         request.bytes, milliseconds);
  }
}

std::size_t AccessLog::dropped() const {
  return queue_->writer->overrun_counter();
}

}  // namespace onehop::app
