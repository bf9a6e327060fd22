#include "onehop/node/private_node.hpp"

#include <csignal>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "node/support.hpp"
#include "onehop/node/login.hpp"

namespace onehop::node {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class PrivateNodeTest : public testing::Test {
 protected:
  PrivateNodeOptions options(Settings settings = {}) const {
    return {.directory = directory, .heap_mib = 512, .settings = std::move(settings), .quick = true};
  }

  Command other_owner() const { return {.argv = {ONEHOP_NODE_OWNER, directory}}; }

  // Found by its working directory.
  std::optional<pid_t> jvm() const {
    for (const auto& process : fs::directory_iterator("/proc")) {
      std::error_code unreadable;
      if (fs::equivalent(process.path() / "cwd", directory, unreadable))
        return std::stoi(process.path().filename());
    }
    return std::nullopt;
  }

  std::vector<fs::path> files_open_to_others() const {
    std::vector<fs::path> open;
    const auto check = [&](const fs::path& path) {
      std::error_code gone;  // The node compacts as we look.
      const auto mode = fs::status(path, gone).permissions();
      if (!gone && (mode & ~fs::perms::owner_all) != fs::perms::none) open.push_back(path);
    };
    check(directory);
    for (const auto& entry : fs::recursive_directory_iterator(directory)) check(entry);
    return open;
  }

  TempDir parent;
  fs::path directory = parent.path() / "a node's directory";
};

TEST_F(PrivateNodeTest, IsClosedToOthersEvenIfItsFirstStartWasKilled) {
  {
    const Process owner(other_owner());
    ASSERT_TRUE(eventually([&] { return fs::exists(directory / "data/data/system"); }));
    ASSERT_TRUE(jvm());
    owner.kill();
    ASSERT_TRUE(eventually([&] { return !jvm(); })) << "the JVM outlived its owner";
  }
  {
    const PrivateNode node(options());
    node.wait_until_ready();
    EXPECT_THAT(node.access().query("SELECT role FROM system_auth.roles"), ElementsAre("onehop"));
    EXPECT_THAT(node.access().query("SELECT value FROM system_views.settings WHERE name = 'commitlog_sync'"),
                ElementsAre("batch"));

    EXPECT_EQ(failure_of(with_default_login(node.access())), net::Failure::misconfigured);
    EXPECT_EQ(failure_of({.host = node.access().host, .port = node.access().port}),
              net::Failure::misconfigured);
    EXPECT_THAT(files_open_to_others(), testing::IsEmpty());
  }
  EXPECT_FALSE(jvm());
  EXPECT_THAT(read_file(directory / log_name), testing::HasSubstr("Announcing shutdown"));
}

TEST_F(PrivateNodeTest, KeepsItsAddressAndDataThroughTakeoverAndRestart) {
  const Process owner(other_owner());
  ASSERT_TRUE(eventually([&] { return jvm().has_value(); }));
  const auto first = jvm();

  const PrivateNode node(options());
  const Access& access = node.access();
  node.wait_until_ready();
  EXPECT_EQ(jvm(), first);
  access.query("CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
  access.query("CREATE TABLE k.t (word text PRIMARY KEY)");

  const auto replaced = [&](std::optional<pid_t> old) {
    return eventually([&] { return jvm() && jvm() != old && !failure_of(access); });
  };
  access.query("INSERT INTO k.t (word) VALUES ('takeover')");
  owner.kill();
  ASSERT_TRUE(replaced(first));

  const auto second = jvm();
  access.query("INSERT INTO k.t (word) VALUES ('restart')");
  ::kill(second.value(), SIGKILL);
  ASSERT_TRUE(replaced(second));
  EXPECT_THAT(access.query("SELECT word FROM k.t"), testing::UnorderedElementsAre("takeover", "restart"));
}

TEST_F(PrivateNodeTest, ExplainsAFailedStartInOneLine) {
  const PrivateNode node(options({{"no_such_setting", "1"}}));
  EXPECT_THAT([&] { node.wait_until_ready(); },
              AllOf(fails_with("no_such_setting"), fails_with(directory / log_name), Not(fails_with("\n"))));
}

TEST_F(PrivateNodeTest, CanBeGivenUpOnWhileItStarts) {
  {
    const PrivateNode node(options());
    ASSERT_TRUE(eventually([&] { return jvm().has_value(); }));
    const std::stop_source stop;
    stop.request_stop();
    EXPECT_THROW(node.wait_until_ready(stop.get_token()), Interrupted);
  }
  EXPECT_FALSE(jvm());
  EXPECT_TRUE(fs::exists(directory / "unfinished"));
}

TEST_F(PrivateNodeTest, MovesToAnotherPortOnlyIfItsOwnIsTakenAndNobodyUsesIt) {
  std::optional<PrivateDirectory> user(directory);
  const auto port = user->access().port;
  user.reset();
  EXPECT_EQ(user.emplace(directory).access().port, port);

  boost::asio::io_context io;
  const boost::asio::ip::tcp::acceptor squatter(io, {boost::asio::ip::address_v4::loopback(), port});
  EXPECT_EQ(PrivateDirectory(directory).access().port, port);
  user.reset();
  EXPECT_NE(PrivateDirectory(directory).access().port, port);
}

TEST_F(PrivateNodeTest, RefusesANewDirectoryWhereItWouldDestroyFiles) {
  for (const char* name : {"tmp/notes", "password", "port", "conf/cassandra.yaml"}) {
    fs::create_directories((directory / name).parent_path());
    write_file(directory / name, "mine");
    EXPECT_THAT([&] { PrivateNode{options()}; }, fails_with("would be lost")) << name;
    EXPECT_EQ(read_file(directory / name), "mine");
    fs::remove(directory / name);
  }
  write_file(directory / "conf/onehop.toml", "# mine");
  EXPECT_NE(PrivateDirectory(directory).access().port, 0);
}

TEST_F(PrivateNodeTest, RefusesDataWithoutItsPassword) {
  make_private_directory(directory / "data");
  EXPECT_THAT([&] { PrivateNode{options()}; }, fails_with("password; restore it"));
}

}  // namespace
}  // namespace onehop::node
