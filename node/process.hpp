#pragma once

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <sys/types.h>

namespace onehop::node {

struct Command {
  // A program without a slash in its name is looked for on the PATH.
  std::vector<std::string> argv;
  // Changes to our own environment. No value removes the variable.
  std::map<std::string, std::optional<std::string>> environment{};
  // Receives standard output and error, after being emptied. By default they are ours.
  std::filesystem::path log{};
  std::filesystem::path working_directory{};
  // Stays open in the child, which otherwise inherits no descriptor.
  std::optional<int> shared_descriptor{};
};

struct Exit {
  int code = 0;  // As a shell gives it: 128 + the signal, if one ended the process.
  int signal = 0;

  std::string describe() const;  // "exited with status 3", "was killed by signal 9"
};

// A child process that cannot outlive this object, nor this process, even after kill -9.
// It has a process group of its own, so Ctrl-C reaches only us, and the files it makes are its owner's alone.
// Every method may be called from any thread.
class Process {
 public:
  // Throws Error if the program cannot be run.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { kill(); }

  pid_t pid() const { return pid_; }
  bool running() const { return !wait_for({}); }

  // Does nothing once the process has ended, so it cannot hit another that took the pid.
  void signal(int number) const;

  Exit wait() const;
  std::optional<Exit> wait_for(std::chrono::milliseconds limit) const;

  // SIGTERM, then SIGKILL if the grace runs out.
  Exit stop(std::chrono::milliseconds grace = std::chrono::seconds(60)) const;
  Exit kill() const;

 private:
  void reap(pid_t child);

  pid_t pid_ = 0;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  std::optional<Exit> exit_;
  // The kernel kills the child when the *thread* that forked it ends, so that thread lives as long as it.
  std::jthread parent_;
};

struct Output {
  Exit exit;
  std::string text;  // Standard output and error together.
};

// Runs a command to its end.
Output run(Command command);

// The same, but throws Error unless the command succeeds.
std::string output_of(const Command& command);

}  // namespace onehop::node
