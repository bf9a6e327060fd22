#include "onehop/node/process.hpp"

#include <csignal>
#include <future>

#include <fmt/core.h>
#include <sys/wait.h>

#include "onehop/node/error.hpp"
#include "onehop/node/files.hpp"
#include "spawn.hpp"

namespace onehop::node {

std::string Exit::describe() const {
  return signal != 0 ? fmt::format("was killed by signal {}", signal)
                     : fmt::format("exited with status {}", code);
}

Process::Process(const Command& command) {
  std::promise<pid_t> promise;
  auto spawned = promise.get_future();
  parent_ = std::jthread([this, &command, promise = std::move(promise)]() mutable {
    block_signals();
    try {
      const pid_t child = spawn(command);
      promise.set_value(child);
      reap(child);
    } catch (...) {
      promise.set_exception(std::current_exception());
    }
  });
  pid_ = spawned.get();
}

void Process::reap(pid_t child) {
  // The pid stays ours until the second wait, which the lock keeps apart from signal().
  siginfo_t info{};
  ::waitid(P_PID, child, &info, WEXITED | WNOWAIT);
  const std::lock_guard lock(mutex_);
  ::waitpid(child, nullptr, 0);
  exit_ = info.si_code == CLD_EXITED ? Exit{.code = info.si_status}
                                     : Exit{.code = 128 + info.si_status, .signal = info.si_status};
  ended_.notify_all();
}

void Process::signal(int number) const {
  const std::lock_guard lock(mutex_);
  if (!exit_) ::kill(pid_, number);
}

Exit Process::wait() const {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return exit_.has_value(); });
  return *exit_;
}

std::optional<Exit> Process::wait_for(std::chrono::milliseconds limit) const {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, limit, [this] { return exit_.has_value(); });
  return exit_;
}

Exit Process::stop(std::chrono::milliseconds grace) const {
  signal(SIGTERM);
  signal(SIGCONT);  // A stopped process would sit on the SIGTERM.
  const auto exit = wait_for(grace);
  return exit ? *exit : kill();
}

Exit Process::kill() const {
  signal(SIGKILL);
  return wait();
}

Output run(Command command) {
  const TempDir scratch;
  command.log = scratch.path() / "output";
  const Exit exit = Process(command).wait();
  return {exit, read_file(command.log)};
}

std::string output_of(const Command& command) {
  auto [exit, text] = run(command);
  if (exit.code != 0) throw Error(fmt::format("{} {}: {}", command.argv[0], exit.describe(), text));
  return text;
}

}  // namespace onehop::node
