#pragma once

#include <filesystem>
#include <string>

namespace onehop::node {

// Apache Cassandra's jars, and a JVM that can run them.
struct Installation {
  std::filesystem::path jars;
  std::string version;  // "5.0.9"
  std::filesystem::path java;

  // Checks the paths that are given and searches for those that are empty. Throws Error.
  //
  // The jars are in cassandra/<version> beside this program, one folder up, or in ../share/onehop.
  // ONEHOP_TEST_CASSANDRA=4.1 chooses another version than 5.0.
  // The JVM is Java 17, or else 11, from JAVA_HOME, /usr/lib/jvm or the PATH.
  static Installation find(const std::filesystem::path& jars = {}, const std::filesystem::path& java = {});

  // The memory meter that Cassandra needs as a Java agent.
  std::filesystem::path agent() const;
};

}  // namespace onehop::node
