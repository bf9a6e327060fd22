#include "onehop/app/contacts_commands.hpp"

#include <CLI/CLI.hpp>

#include "onehop/app/command.hpp"

namespace onehop::app {
namespace {

using namespace store::contacts;

void add_rate(CLI::App& command, std::int64_t& rate) {
  command.add_option("--rate", rate, fmt::format("Contacts a second; 0 is no limit [{}]", rate))
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000'000).description(""));
}

}  // namespace

ContactsCommands::ContactsCommands(CLI::App& migrate, const std::function<void(CLI::App&)>& add_common_flags)
    : contacts_(
          *migrate.add_subcommand("contacts", "Move contacts from PostgreSQL while they are being served")) {
  contacts_.require_subcommand(1);
  contacts_.footer(
      "In order: status, phase dual, backfill, verify, phase read-cassandra, phase cassandra --yes");
  add_common_flags(*contacts_.add_subcommand("status", "Say where things stand, and what to run next"));

  CLI::App& phase = *contacts_.add_subcommand("phase", "Take all instances one phase on, or back");
  phase.add_option("name", phase_, "The phase to go to")
      ->required()
      ->check(CLI::IsMember(std::vector<std::string>(phase_names.begin(), phase_names.end())));
  phase.add_flag("--yes", confirmed_, "Confirm the last step, which cannot be undone");
  add_common_flags(phase);

  CLI::App& backfill = *contacts_.add_subcommand("backfill", "Copy the table; resumes where it left off");
  add_rate(backfill, backfill_.rate);
  backfill.add_flag("--from-start", backfill_.from_start, "Copy what earlier runs copied, too");
  backfill.add_flag("--skip-bad-rows", backfill_.skip_bad_rows,
                    "Leave behind the rows that cannot be copied");
  add_common_flags(backfill);

  CLI::App& verify =
      *contacts_.add_subcommand("verify", "Compare the two stores, both ways and in every table");
  add_rate(verify, verify_.rate);
  verify.add_flag("--repair", verify_.repair, "Make Cassandra agree with PostgreSQL");
  add_common_flags(verify);
}

bool ContactsCommands::chosen() const {
  return contacts_.parsed();
}

int ContactsCommands::run(const Config& config) const {
  if (phase_named(phase_) == Phase::cassandra && !confirmed_)
    throw BadConfig(
        "phase cassandra stops writing to PostgreSQL, and cannot be undone: add --yes to go ahead");
  store::Progress progress;
  std::string outcome;
  std::optional<Stores> stores;  // It outlives the writes that an interrupted job leaves behind.
  const auto job = [&](store::Database& database) {
    return perform(stores.emplace(database, config.contacts), progress, outcome);
  };
  run_command(config, job, progress);
  std::puts(outcome.c_str());
  return 0;
}

Task<> ContactsCommands::perform(Stores& stores, store::Progress& progress, std::string& outcome) const {
  if (contacts_.got_subcommand("status")) outcome = co_await migration_status(stores);
  if (contacts_.got_subcommand("backfill")) outcome = co_await backfill(stores, backfill_, progress);
  if (contacts_.got_subcommand("verify")) outcome = co_await verify(stores, verify_, progress);
  if (contacts_.got_subcommand("phase")) {
    co_await enter_phase(stores, phase_named(phase_).value());
    outcome = fmt::format("every instance is in phase {}", phase_);
  }
}

}  // namespace onehop::app
