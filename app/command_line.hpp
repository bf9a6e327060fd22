#pragma once

#include <variant>

#include "onehop/app/config.hpp"
#include "onehop/store/contacts/migration.hpp"
#include "onehop/store/series/rhq_migration.hpp"

namespace onehop::app {

namespace commands {

struct Serve {};
struct Token {
  std::string name;
  std::vector<Override> settings;  // with keys such as "role"
};
struct Gc {
  bool dry_run = false;
};
struct Sweep {};
struct Rollup {};
using MigrateRhq = store::series::RhqOptions;
struct ContactsStatus {};
struct ContactsPhase {
  std::string name;
  bool confirmed = false;
};
using ContactsBackfill = store::contacts::BackfillOptions;
using ContactsVerify = store::contacts::VerifyOptions;

}  // namespace commands

struct CommandLine {
  ConfigSources sources;
  std::variant<commands::Serve, commands::Token, commands::Gc, commands::Sweep, commands::Rollup,
               commands::MigrateRhq, commands::ContactsStatus, commands::ContactsPhase,
               commands::ContactsBackfill, commands::ContactsVerify>
      command;
};

inline constexpr int usage_error = 2;

// Gives an exit status instead if it has printed help, the version or an error.
std::variant<CommandLine, int> parse_command_line(int argc, char** argv);

}  // namespace onehop::app
