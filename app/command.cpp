#include "onehop/app/command.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "onehop/app/main_thread.hpp"

namespace onehop::app {
namespace {

using namespace std::chrono_literals;

class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() {
    if (terminal_) std::fputs("\33[K", stderr);
  }

  void show(const store::Progress::Step& step) {
    if (step.name.empty()) return;
    const double share =
        step.total == 0 ? 0 : std::min(1.0, static_cast<double>(step.done) / static_cast<double>(step.total));
    const std::string amount =
        step.total == 0 ? fmt::to_string(step.done) : fmt::format("{:.0f}%", share * 100);
    if (terminal_) {
      fmt::print(stderr, "[{:<30}] {} {}\33[K\r", std::string(static_cast<std::size_t>(share * 30), '#'),
                 amount, step.name);
    } else if (Clock::now() > next_line_) {
      spdlog::info("{}: {}", step.name, amount);
      next_line_ = Clock::now() + 30s;
    }
  }

 private:
  bool terminal_ = ::isatty(STDERR_FILENO) == 1;
  Instant next_line_ = Clock::now() + 1s;
};

Task<> watch(MainThread& main, store::Job job, const store::Progress& progress) {
  co_await main.backend().open();
  const JobThread& thread = main.start_job(std::move(job));
  for (ProgressDisplay display; !thread.ended(); co_await async::sleep_for(100ms))
    display.show(progress.get());
  thread.check();
}

}  // namespace

void run_command(Config config, store::Job job, const store::Progress& progress) {
  MainThread main(config);
  main.spawn(watch(main, std::move(job), progress));
  if (main.run()) throw std::runtime_error("interrupted");
}

}  // namespace onehop::app
