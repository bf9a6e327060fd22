#include <cstdio>

#include <spdlog/spdlog.h>

#include "onehop/app/command.hpp"
#include "onehop/app/command_line.hpp"
#include "onehop/app/credentials.hpp"
#include "onehop/app/logging.hpp"
#include "onehop/app/serve.hpp"
#include "onehop/store/gc/jobs.hpp"
#include "onehop/store/index/sweep.hpp"
#include "onehop/store/series/sealer.hpp"

namespace onehop::app {
namespace {

namespace contacts = store::contacts;

Task<std::string> enter_and_tell(contacts::Stores& stores, contacts::Phase phase) {
  co_await enter_phase(stores, phase);
  co_return fmt::format("every instance is in phase {}", name_of(phase));
}

Task<> keep(Task<std::string> work, std::string& outcome) {
  outcome = co_await std::move(work);
}

// What each command does.
struct Runner {
  void operator()(commands::Serve /*command*/) const { serve(config, sources); }

  void operator()(const commands::Token& token) const {
    print_new_token(sources, token.name, token.settings);
  }

  void operator()(commands::Gc gc) {
    config.gc.dry_run = gc.dry_run;
    std::string outcome;
    run(store::collect_once(config.gc, progress, outcome));
    std::puts(outcome.c_str());
  }

  void operator()(commands::Sweep /*command*/) { run(store::indexes::full_sweep(config.indexes, progress)); }

  void operator()(commands::Rollup /*command*/) { run(store::series::catch_up_job(config.series, progress)); }

  void operator()(const commands::MigrateRhq& rhq) {
    run([&](store::Database& database) { return migrate_rhq(database, rhq, progress); });
  }

  void operator()(commands::ContactsStatus /*command*/) const {
    migrate_contacts(contacts::migration_status);
  }

  void operator()(const commands::ContactsPhase& wanted) const {
    const contacts::Phase phase = contacts::phase_named(wanted.name).value();
    if (phase == contacts::Phase::cassandra && !wanted.confirmed)
      throw BadConfig(
          "phase cassandra stops writing to PostgreSQL, and cannot be undone: add --yes to go ahead");
    migrate_contacts([phase](contacts::Stores& stores) { return enter_and_tell(stores, phase); });
  }

  void operator()(const commands::ContactsBackfill& options) {
    migrate_contacts([&](contacts::Stores& stores) { return backfill(stores, options, progress); });
  }

  void operator()(const commands::ContactsVerify& options) {
    migrate_contacts([&](contacts::Stores& stores) { return verify(stores, options, progress); });
  }

  void migrate_contacts(const std::function<Task<std::string>(contacts::Stores&)>& step) const {
    std::string outcome;
    std::optional<contacts::Stores> stores;  // It outlives the writes that an interrupted job leaves behind.
    run([&](store::Database& database) {
      return keep(step(stores.emplace(database, config.contacts)), outcome);
    });
    std::puts(outcome.c_str());
  }

  void run(store::Job job) const { run_command(config, std::move(job), progress); }

  const ConfigSources& sources;
  Config config;
  store::Progress progress{};
};

int run(const CommandLine& line) {
  LogOptions log;
  try {
    Config config = load_config(line.sources);
    start_log(log = config.log);
    for (const std::string& name : config.unknown_variables)
      spdlog::warn("ignoring {}, which names no setting", name);
    std::visit(Runner{line.sources, std::move(config)}, line.command);
    return 0;
  } catch (const std::exception& error) {
    log_fatal(log, error.what());
    return dynamic_cast<const BadConfig*>(&error) != nullptr ? usage_error : 1;
  }
}

}  // namespace
}  // namespace onehop::app

int main(int argc, char** argv) {
  const auto parsed = onehop::app::parse_command_line(argc, argv);
  const auto* line = std::get_if<onehop::app::CommandLine>(&parsed);
  return line != nullptr ? onehop::app::run(*line) : *std::get_if<int>(&parsed);
}
