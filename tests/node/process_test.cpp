#include "onehop/node/process.hpp"

#include <csignal>

#include <fcntl.h>

#include "node/support.hpp"
#include "onehop/node/files.hpp"
#include "onehop/node/installation.hpp"
#include "onehop/node/log.hpp"

namespace onehop::node {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Command shell(const std::string& script) {
  return {.argv = {"sh", "-c", script}};
}

TEST(Process, GivesItsOutputAndStatus) {
  const auto [exit, text] = run(shell("echo out; echo err >&2; exit 3"));
  EXPECT_EQ(exit.describe(), "exited with status 3");
  EXPECT_EQ(text, "out\nerr\n");
  EXPECT_THAT([] { output_of(shell("echo why; exit 1")); }, fails_with("sh exited with status 1: why"));
}

TEST(Process, NamesAProgramThatCannotRun) {
  EXPECT_THAT([] { run({.argv = {"/no/such/program"}}); },
              fails_with("cannot run /no/such/program: No such"));
}

TEST(Process, SetsAndRemovesVariables) {
  auto command = shell("echo $ADDED ${HOME-removed}");
  command.environment = {{"ADDED", "added"}, {"HOME", std::nullopt}};
  EXPECT_EQ(output_of(command), "added removed\n");
}

TEST(Process, InheritsOnlyTheSharedDescriptor) {
  const Descriptor shared("/dev/zero", O_RDONLY);
  const Descriptor other(::open("/dev/full", O_RDONLY));
  auto command = shell("ls -l /proc/$$/fd");
  command.shared_descriptor = shared.get();
  EXPECT_THAT(output_of(command),
              AllOf(testing::HasSubstr("/dev/zero"), Not(testing::HasSubstr("/dev/full"))));
}

TEST(Process, OutlivesTheThreadThatStartedIt) {
  std::optional<Process> process;
  std::jthread([&] { process.emplace(Command{.argv = {"sleep", "600"}}); }).join();
  EXPECT_FALSE(process->wait_for(100ms));
}

TEST(Process, DiesWithItsObject) {
  const pid_t pid = Process({.argv = {"sleep", "600"}}).pid();
  EXPECT_FALSE(fs::exists("/proc/" + std::to_string(pid)));
}

TEST(Process, StopsEvenWhenFrozen) {
  const Process process({.argv = {"sleep", "600"}});
  process.signal(SIGSTOP);
  EXPECT_EQ(process.stop().signal, SIGTERM);
}

TEST(Process, IsKilledWhenTheGraceRunsOut) {
  const TempDir directory;
  auto command = shell("trap '' TERM; echo deaf; exec sleep 600");
  command.log = directory.path() / "log";
  const Process process(command);
  ASSERT_TRUE(eventually([&] { return read_file(command.log) == "deaf\n"; }));
  EXPECT_EQ(process.stop(50ms).signal, SIGKILL);
}

TEST(Installation, SaysWhatIsMissing) {
  const TempDir home;
  EXPECT_THAT([&] { Installation::find(home.path()); }, fails_with("scripts/fetch-cassandra"));

  const auto java = home.path() / "bin/java";
  EXPECT_THAT([&] { Installation::find({}, java); }, fails_with("is not the bin/java"));

  make_private_directory(java.parent_path());
  write_file(java, "");
  write_file(home.path() / "release", "JAVA_VERSION=\"25.0.1\"\n");
  EXPECT_THAT([&] { Installation::find({}, java); }, fails_with("is Java 25, but Cassandra needs 17 or 11"));
}

TEST(Log, TheLastWordOnAPeerCounts) {
  const std::string up = "InetAddress /127.1.1.1:7000 is now UP\n";
  const std::string down = "InetAddress /127.1.1.1:7000 is now DOWN\n";
  const std::string restarted = "Node /127.1.1.1:7000 has restarted, now UP\n";
  EXPECT_TRUE(sees_alive(up + down + restarted + up, "127.1.1.1:7000"));
  EXPECT_FALSE(sees_alive(up + down, "127.1.1.1:7000"));
  EXPECT_FALSE(sees_alive(up + restarted, "127.1.1.1:7000"));
  EXPECT_FALSE(sees_alive(up, "127.1.1.2:7000"));
}

}  // namespace
}  // namespace onehop::node
