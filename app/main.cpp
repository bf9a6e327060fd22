#include <cstdio>

#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "onehop/app/command.hpp"
#include "onehop/app/contacts_commands.hpp"
#include "onehop/app/serve.hpp"
#include "onehop/store/gc/jobs.hpp"
#include "onehop/store/index/sweep.hpp"
#include "onehop/store/series/rhq_migration.hpp"
#include "onehop/store/series/sealer.hpp"

namespace onehop::app {
namespace {

constexpr int usage_error = 2;

// A flag that is short for a setting.
void add_flag(CLI::App& command, ConfigSources& sources, const std::string& flag, const std::string& type,
              const std::string& key, const std::string& help) {
  const auto record = [&sources, flag, key](const std::string& value) {
    sources.flags.push_back({flag, key, value});
  };
  command.add_option_function<std::string>(flag, record, help)->type_name(type);
}

// What every command takes.
void add_common_flags(CLI::App& command, ConfigSources& sources) {
  command.add_option("--config", sources.file, "A TOML file of settings; see conf/onehop.toml")
      ->type_name("FILE");
  add_flag(command, sources, "--cassandra", "HOST[:PORT],...", "cassandra.contact_points",
           "The cluster to use. Without one, onehop runs a private node");
  add_flag(command, sources, "--keyspace", "NAME", "cassandra.keyspace", "Created if absent [onehop]");
  add_flag(command, sources, "--data-dir", "DIR", "private_node.data_dir",
           "Where the private node keeps its data [onehop-data]");

  const auto record = [&sources](const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
      const std::size_t sign = assignment.find('=');
      if (sign == std::string::npos) throw CLI::ValidationError("--set", "needs section.key=value");
      sources.flags.push_back({"--set", assignment.substr(0, sign), assignment.substr(sign + 1)});
    }
  };
  command.add_option_function<std::vector<std::string>>("--set", record, "Any setting; may be repeated")
      ->type_name("section.key=value")
      ->allow_extra_args(false);
}

int collect_garbage(Config config, bool dry_run) {
  config.gc.dry_run = dry_run;
  store::Progress progress;
  std::string outcome;
  store::Job job = store::collect_once(config.gc, progress, outcome);
  run_command(std::move(config), std::move(job), progress);
  std::puts(outcome.c_str());
  return 0;
}

int sweep_indexes(const Config& config) {
  store::Progress progress;
  run_command(config, store::indexes::full_sweep(config.indexes, progress), progress);
  return 0;
}

int run(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("onehop"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);

  ConfigSources sources;
  for (char** variable = environ; *variable != nullptr; ++variable)
    sources.environment.emplace_back(*variable);

  CLI::App program("Blobs, mail and ordered indexes over HTTP, on Apache Cassandra.", "onehop");
  program.set_version_flag("--version", "onehop " ONEHOP_VERSION);
  program.require_subcommand(1);

  CLI::App& serve_command = *program.add_subcommand("serve", "Serve HTTP until SIGTERM or SIGINT");
  serve_command.footer("Example: onehop serve --cassandra db1,db2 --set cache.size=1GiB");
  add_flag(serve_command, sources, "--listen", "HOST:PORT", "server.listen",
           "A loopback address [127.0.0.1:8080]");
  add_flag(serve_command, sources, "--threads", "N", "server.threads",
           "Threads that serve requests [half the cores]");
  add_common_flags(serve_command, sources);

  CLI::App& sweep_command =
      *program.add_subcommand("sweep", "Measure every index, and clear its deleted keys away");
  add_common_flags(sweep_command, sources);

  bool gc_dry_run = false;
  CLI::App& gc_command = *program.add_subcommand("gc", "Remove the chunks and messages that nothing uses");
  gc_command.footer("Example: onehop gc --cassandra db1,db2 --grace 10m --dry-run");
  add_flag(gc_command, sources, "--grace", "DURATION", "gc.grace", "Spare what is newer than this [1h]");
  gc_command.add_flag("--dry-run", gc_dry_run, "Count what would be removed, and change nothing");
  add_common_flags(gc_command, sources);

  CLI::App& rollup_command = *program.add_subcommand("rollup", "Seal and roll up all points, then exit");
  add_common_flags(rollup_command, sources);

  CLI::App& migrate_command = *program.add_subcommand("migrate", "Bring data over from another system");
  migrate_command.require_subcommand(1);
  CLI::App& rhq_command = *migrate_command.add_subcommand("rhq", "Copy RHQ's aggregates; may be run again");
  store::series::RhqOptions rhq;
  rhq_command.add_option("--from-keyspace", rhq.keyspace, "RHQ's, in the same cluster")
      ->type_name("NAME")
      ->required();
  rhq_command.add_option("--rate", rhq.rate, "Aggregates a second; 0 is no limit [50000]")
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000'000).description(""));
  add_common_flags(rhq_command, sources);
  ContactsCommands contacts(migrate_command, [&](CLI::App& command) { add_common_flags(command, sources); });

  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : usage_error;
  }
  Config config = load_config(sources);
  spdlog::set_level(config.log_level);
  if (sweep_command) return sweep_indexes(config);
  if (gc_command) return collect_garbage(std::move(config), gc_dry_run);
  if (contacts.chosen()) return contacts.run(config);
  store::Progress progress;
  if (rollup_command) {
    run_command(config, store::series::catch_up_job(config.series, progress), progress);
    return 0;
  }
  if (rhq_command) {
    run_command(
        config, [&](store::Database& database) { return migrate_rhq(database, rhq, progress); }, progress);
    return 0;
  }
  serve(std::move(config));
  return 0;
}

}  // namespace
}  // namespace onehop::app

int main(int argc, char** argv) {
  try {
    return onehop::app::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "onehop: %s\n", error.what());
    return dynamic_cast<const onehop::app::BadConfig*>(&error) != nullptr ? onehop::app::usage_error : 1;
  }
}
