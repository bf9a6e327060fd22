#include "onehop/node/installation.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "onehop/node/error.hpp"
#include "onehop/node/files.hpp"

namespace onehop::node {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view main_jar_prefix = "cassandra-all-";
constexpr std::array supported_java{17, 11};  // In order of preference.

std::string variable(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return value != nullptr && *value != '\0' ? value : fallback;
}

// The entries of a directory whose names start so; none if it cannot be read.
std::vector<fs::path> entries(const fs::path& directory, std::string_view prefix = "") {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(directory, ignored)) {
    if (entry.path().filename().string().starts_with(prefix)) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

fs::path jar(const fs::path& directory, std::string_view prefix) {
  const auto found = entries(directory, prefix);
  if (found.empty()) {
    throw Error(fmt::format("{} has no {}*.jar; scripts/fetch-cassandra downloads Cassandra's jars",
                            directory.string(), prefix));
  }
  return found.back();
}

fs::path find_jars() {
  const auto version = variable("ONEHOP_TEST_CASSANDRA", "5.0");
  const auto home = fs::read_symlink("/proc/self/exe").parent_path();
  for (const auto& base : {home, home.parent_path(), home.parent_path() / "share/onehop"}) {
    if (const auto found = entries(base / "cassandra", version); !found.empty()) return found.back();
  }
  throw Error(fmt::format("Cassandra {0} is not in {1}; run scripts/fetch-cassandra {0}", version,
                          (home / "cassandra").string()));
}

// From the `release` file of the JVM's home, which is quicker than running it. 0 if this is no JVM.
int java_version(const fs::path& java) {
  std::error_code absent;
  const auto home = fs::canonical(java, absent).parent_path().parent_path();
  if (absent) return 0;
  const std::string release = read_file(home / "release");
  for (const absl::string_view line : absl::StrSplit(release, '\n')) {
    const std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar("\".-"));
    int major = 0;
    if (words.size() > 1 && words[0] == "JAVA_VERSION=" && absl::SimpleAtoi(words[1], &major)) return major;
  }
  return 0;
}

fs::path find_java() {
  std::vector<fs::path> candidates;
  if (const fs::path home = variable("JAVA_HOME"); !home.empty()) candidates.push_back(home / "bin/java");
  for (const auto& home : entries("/usr/lib/jvm")) candidates.push_back(home / "bin/java");
  const std::vector<std::string> path = absl::StrSplit(variable("PATH"), ':', absl::SkipEmpty());
  for (const fs::path directory : path) candidates.push_back(directory / "java");

  for (const int version : supported_java) {
    const auto found = std::ranges::find(candidates, version, java_version);
    if (found != candidates.end()) return *found;
  }
  throw Error("Cassandra needs Java 17 or 11; install openjdk-17-jre-headless, or set JAVA_HOME");
}

fs::path checked_java(const fs::path& java) {
  const int version = java_version(java);
  if (version == 0) throw Error(fmt::format("{} is not the bin/java of a Java installation", java.string()));
  if (std::ranges::count(supported_java, version) == 0) {
    throw Error(fmt::format("{} is Java {}, but Cassandra needs 17 or 11", java.string(), version));
  }
  return java;
}

}  // namespace

Installation Installation::find(const fs::path& jars, const fs::path& java) {
  const auto directory = fs::absolute(jars.empty() ? find_jars() : jars);
  return {.jars = directory,
          .version = jar(directory, main_jar_prefix).stem().string().substr(main_jar_prefix.size()),
          .java = fs::absolute(java.empty() ? find_java() : checked_java(java))};
}

fs::path Installation::agent() const {
  return jar(jars, "jamm-");
}

}  // namespace onehop::node
