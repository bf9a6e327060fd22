#include "onehop/app/config.hpp"

#include <gmock/gmock.h>

#include "onehop/app/settings.hpp"
#include "onehop/node/files.hpp"

namespace onehop::app {
namespace {

using namespace std::chrono_literals;
using std::string;
using testing::HasSubstr;

Config load(const string& file, ConfigSources sources = {}) {
  const node::TempDir directory;
  sources.file = directory.path() / "onehop.toml";
  node::write_file(sources.file, file);
  return load_config(sources);
}

TEST(Config, FlagsBeatVariablesWhichBeatTheFile) {
  const Config config =
      load("[cassandra]\nkeyspace = 'file'\nlocal_dc = 'file'\nlocal_rack = 'file'",
           {.environment = {"ONEHOP_CASSANDRA_KEYSPACE=variable", "ONEHOP_CASSANDRA_LOCAL_DC=variable"},
            .flags = {{"--keyspace", "cassandra.keyspace", "flag"}}});
  EXPECT_EQ(config.store.keyspace, "flag");
  EXPECT_EQ(config.cassandra.local_dc, "variable");
  EXPECT_EQ(config.cassandra.local_rack, "file");
}

TEST(Config, TakesValuesAsTomlOrElseAsTyped) {
  const Config config = load_config({.flags = {{"", "cassandra.contact_points", "a,b:1"},
                                               {"", "cassandra.user", "\"quoted\""},
                                               {"", "cassandra.password", "0x10"},
                                               {"", "cassandra.consistency", "quorum"},
                                               {"", "cassandra.lease", "1.5s"},
                                               {"", "cache.size", "2MiB"}}});
  EXPECT_EQ(config.cassandra.contact_points.at(1).to_string(), "b:1");
  EXPECT_EQ(config.cassandra.connection.user, "quoted");
  EXPECT_EQ(config.cassandra.connection.password, "0x10");
  EXPECT_EQ(config.cassandra.consistency, cql::Consistency::quorum);
  EXPECT_EQ(config.store.terms.lease, 1500ms);
  EXPECT_EQ(config.store.cache_size, 2 << 20);
}

TEST(Config, ReadsAFileAsWindowsSavesIt) {
  EXPECT_EQ(load("\xEF\xBB\xBF[blobs]\r\nwindow = 3\r\n").blobs.window, 3);
}

TEST(Config, NamesTheLineAndWhatToChange) {
  for (const auto& [file, message] :
       std::map<string, string>{{"[cache]\n\nsizes = 1", "toml:3: unknown key \"cache.sizes\""},
                                {"[caches]", "toml:1: unknown key \"caches\""},
                                {"[cache]\nsize = -1", "toml:2: cache.size: must be a size"},
                                {"[cache\n", "toml:1: "},
                                {"blobs.window = 0", "from 1 to 64"},
                                {"cassandra.lease = 5", "must be a time"},
                                {"cassandra.consistency = 'ONE'", "one of LOCAL_QUORUM"},
                                {"cassandra.contact_points = ''", "one or more"},
                                {"cassandra.tls.ca_file = 'ca.pem'", "tls.enabled = true"},
                                {"server.tls.key_file = 'key.pem'", "set server.tls.certificate_file"},
                                {"cassandra.user = 'me'", "set cassandra.contact_points"}}) {
    EXPECT_THAT([&] { load(file); }, testing::ThrowsMessage<BadConfig>(HasSubstr(message)));
  }
}

TEST(Config, TokensComeFromAnySourceWholeOrByField) {
  const auto hash = [](char digit) { return "'" + string(64, digit) + "'"; };
  const Config config =
      load("[auth.tokens.file]\nrole = 'admin'\nuser = 'ann'\nsha256 = " + hash('a'),
           {.environment = {"ONEHOP_AUTH_TOKENS_MY_APP={role = 'write', sha256 = " + hash('b') + "}"},
            .flags = {{"", "auth.tokens.file.role", "read"},
                      {"", "auth.tokens.flag", "{role = 'read', stores = ['mail', 'server']}"},
                      {"", "auth.tokens.flag.sha256", string(64, '1')}}});
  ASSERT_EQ(config.tokens.size(), 3);
  EXPECT_EQ(config.tokens.at("file").grant.role, http::Role::read);
  EXPECT_EQ(config.tokens.at("file").grant.user, "ann");
  EXPECT_EQ(config.tokens.at("my_app").hash, string(32, '\xbb'));
  EXPECT_THAT(config.tokens.at("flag").grant.areas,
              testing::ElementsAre(http::Area::mail, http::Area::server));
}

// Most of these would otherwise allow more than was meant.
TEST(Config, AnUnclearTokenIsAnErrorThatHoldsNoSecret) {
  const string whole = "role = 'read'\nsha256 = '" + string(64, 'a') + "'\n";
  for (const auto& [rest, message] :
       std::map<string, string>{{"", "needs a sha256 and a role"},
                                {"sha256 = 'onehop_secret'", "toml:2: auth.tokens.a.sha256: must be"},
                                {"token = 'onehop_secret'", "unknown key"},
                                {"role = 'anyone'", "one of read, write, admin"},
                                {whole + "store = ['mail']", "toml:4: unknown key"},
                                {whole + "stores = []", "one or more stores"},
                                {whole + "stores = ['blob']", "some of blobs"},
                                {whole + "user = ''", "a user's name"},
                                {whole + "[auth.tokens.b]\n" + whole, "the same sha256"},
                                {whole + "[auth.tokens.'a b']", "a token's name"}}) {
    EXPECT_THAT([&] { load("[auth.tokens.a]\n" + rest); },
                testing::ThrowsMessage<BadConfig>(
                    testing::AllOf(HasSubstr(message), testing::Not(HasSubstr("secret")))));
  }
}

TEST(Config, TheExampleShowsEverySettingWithItsDefault) {
  const string example = node::read_file(ONEHOP_EXAMPLE_CONFIG);
  Config defaults;
  for (const auto& [key, assign] : settings_of(defaults)) {
    const bool table = key == "auth.tokens" || key == "auth.tokens.*";
    EXPECT_THAT(example, HasSubstr(table ? "[auth.tokens.NAME]" : key.substr(key.rfind('.') + 1) + " = "));
  }

  const auto essentials = [](const Config& config) {
    return std::tuple(config.listen, config.server.max_requests, config.server.idle_timeout,
                      config.store.cache_size, config.store.terms, config.store.optimistic_reads,
                      config.blobs.max_size, config.blobs.window, config.cassandra.consistency,
                      config.cassandra.request_timeout, config.server.body_memory,
                      config.server.header_timeout, config.tokens.size());
  };
  EXPECT_EQ(essentials(load(example)), essentials(defaults));
}

}  // namespace
}  // namespace onehop::app
