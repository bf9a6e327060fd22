#include "onehop/node/cluster.hpp"

#include "node/support.hpp"

namespace onehop::node {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Cluster, RefusesAnEmptyLayoutAndADirectoryInUse) {
  EXPECT_THAT([] { Cluster({.nodes = {}}); }, fails_with("1 to 254 nodes"));

  const TempDir directory;
  write_file(directory.path() / "precious", "");
  EXPECT_THAT([&] { Cluster({.directory = directory.path()}); }, fails_with("is not empty"));
}

TEST(Cluster, RunsWithEveryOptionAtOnce) {
  Cluster cluster({.nodes = {{"east", "a"}, {"west", "b"}},
                   .tokens_per_node = 4,
                   .password = true,
                   .tls = Tls::mutual,
                   .settings = {{"dynamic_snitch", "false"}},
                   .nodetool = true});
  EXPECT_THAT(cluster[0].query("SELECT JSON data_center, rack FROM system.peers_v2"),
              ElementsAre(R"({"data_center": "west", "rack": "b"})"));
  EXPECT_THAT(cluster[1].query("SELECT value FROM system_views.settings WHERE name = 'dynamic_snitch'"),
              ElementsAre("false"));
  EXPECT_THAT(cluster[0].nodetool({"status"}),
              testing::ContainsRegex("UN +" + cluster[1].address() + " .* 4 "));

  Access anonymous = cluster.access();
  anonymous.certificate_file = anonymous.key_file = "";
  EXPECT_NE(failure_of(anonymous), std::nullopt);

  cluster[0].kill();
  EXPECT_EQ(failure_of(cluster[0].access()), net::Failure::unavailable);
  EXPECT_EQ(failure_of(cluster[1].access()), std::nullopt);
  cluster.start();
  EXPECT_EQ(failure_of(cluster[0].access()), std::nullopt);

  const Node& added = cluster.add_node({"east", "a"});
  EXPECT_THAT(read_file(added.log()), HasSubstr("Bootstrap completed"));
  EXPECT_THAT(added.query("SELECT peer FROM system.peers_v2"), testing::SizeIs(2));
}

}  // namespace
}  // namespace onehop::node
