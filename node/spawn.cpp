#include "spawn.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "onehop/node/files.hpp"

namespace onehop::node {
namespace {

// The child's descriptors, by the numbers they have there.
enum Slot { input, output, errors, shared, failure_report, slot_count };
using Descriptors = std::array<int, slot_count>;

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.environment) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

std::vector<char*> c_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

void keep_only(Descriptors descriptors) {
  // Out of the way first, or filling one slot could overwrite the source of another.
  for (int& fd : descriptors) fd = ::fcntl(fd, F_DUPFD, slot_count);
  for (int slot = 0; slot < slot_count; ++slot) ::dup2(descriptors[slot], slot);
  ::fcntl(failure_report, F_SETFD, FD_CLOEXEC);
  ::closefrom(slot_count);
}

void reset_signals() {
  for (int number = 1; number < NSIG; ++number) (void)std::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

// Runs after fork() in a process with threads, so it must not allocate or lock.
[[noreturn]] void become(char* const* argv, char* const* environment, const std::filesystem::path& directory,
                         const Descriptors& descriptors, pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(127);  // It died before the line above.
  ::setpgid(0, 0);  // A session of its own would get a share of the cores that ignores `nice`.
  ::umask(S_IRWXG | S_IRWXO);
  keep_only(descriptors);
  reset_signals();
  if (directory.empty() || ::chdir(directory.c_str()) == 0) ::execvpe(argv[0], argv, environment);

  const int error = errno;
  (void)::write(failure_report, &error, sizeof error);
  ::_exit(127);
}

}  // namespace

pid_t spawn(const Command& command) {
  const std::string& program = command.argv.at(0);
  auto arguments = command.argv;
  auto variables = environment_of(command);
  const auto argv = c_array(arguments);
  const auto environment = c_array(variables);

  const Descriptor nothing("/dev/null", O_RDONLY);
  std::optional<Descriptor> log;
  if (!command.log.empty()) log.emplace(command.log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);

  // A successful exec closes the pipe; a failed one sends errno through it.
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) throw_errno("run", program);
  const Descriptor report_reader(pipe[0]);
  Descriptor report_writer(pipe[1]);

  const Descriptors descriptors{nothing.get(), log ? log->get() : STDOUT_FILENO,
                                log ? log->get() : STDERR_FILENO,
                                command.shared_descriptor.value_or(nothing.get()), report_writer.get()};
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw_errno("run", program);
  if (child == 0) become(argv.data(), environment.data(), command.working_directory, descriptors, parent);

  report_writer.close();
  int error = 0;
  if (::read(report_reader.get(), &error, sizeof error) <= 0) return child;
  ::waitpid(child, nullptr, 0);
  errno = error;
  throw_errno("run", program);
}

void block_signals() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace onehop::node
