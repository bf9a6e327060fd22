#include "onehop/app/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "onehop/app/built_in.hpp"

namespace onehop::app {
namespace {

// A flag that is short for a setting.
void add_setting(CLI::App& command, std::vector<Override>& settings, const std::string& flag,
                 const std::string& type, const std::string& key, const std::string& help) {
  const auto record = [&settings, flag, key](const std::string& value) {
    settings.push_back({flag, key, value});
  };
  command.add_option_function<std::string>(flag, record, help)->type_name(type);
}

void add_rate(CLI::App& command, std::int64_t& rate, std::string_view things) {
  command.add_option("--rate", rate, fmt::format("{} a second; 0 is no limit [{}]", things, rate))
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000'000).description(""));
}

class Parser {
 public:
  Parser() {
    program_.set_version_flag("--version", fmt::format("onehop {}", version));
    program_.require_subcommand(1);
    add_serve();
    add_token();
    add_maintenance();
    add_migrations();
    program_.footer(examples_from(0) + "\n\n`onehop COMMAND --help` lists a command's options.");
  }

  std::variant<CommandLine, int> parse(int argc, char** argv) {
    for (char** variable = environ; *variable != nullptr; ++variable)
      line_.sources.environment.emplace_back(*variable);
    try {
      program_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return program_.exit(error) == 0 ? 0 : usage_error;
    }
    std::ranges::copy(set_, std::back_inserter(flags()));
    return line_;
  }

 private:
  void add_serve() {
    CLI::App& serve = add(program_, "serve", serve_, "Serve HTTP until SIGTERM or SIGINT",
                          "onehop serve --cassandra db1,db2 --set cache.size=1GiB");
    add_setting(serve, flags(), "--listen", "HOST:PORT", "server.listen",
                "Any address but loopback needs tokens [127.0.0.1:8080]");
    add_setting(serve, flags(), "--threads", "N", "server.threads",
                "Threads that serve requests [half the cores]");
  }

  void add_token() {
    CLI::App& token =
        add(program_, "token", token_, "Make a bearer token: its configuration on stdout, itself on stderr",
            "onehop token uploader --role write --stores blobs >>onehop.toml");
    token.add_option("name", token_.name, "For the configuration and the access log")->type_name("NAME");
    add_setting(token, token_.settings, "--role", "ROLE", "role", "read, write or admin [read]");
    add_setting(token, token_.settings, "--stores", "STORE,...", "stores",
                fmt::format("Only some of {}", fmt::join(http::area_names, ", ")));
    add_setting(token, token_.settings, "--user", "USER", "user", "Only this user's mail and contacts");
  }

  void add_maintenance() {
    CLI::App& gc = add(program_, "gc", gc_, "Remove the chunks and messages that nothing uses",
                       "onehop gc --cassandra db1,db2 --grace 10m --dry-run");
    add_setting(gc, flags(), "--grace", "DURATION", "gc.grace", "Spare what is newer than this [1h]");
    gc.add_flag("--dry-run", gc_.dry_run, "Count what would be removed, and change nothing");

    add(program_, "sweep", sweep_, "Measure every index, and clear its deleted keys away",
        "onehop sweep --config onehop.toml");
    add(program_, "rollup", rollup_, "Seal and roll up all points, then exit",
        "onehop rollup --cassandra db1 --keyspace metrics");
  }

  void add_migrations() {
    CLI::App& migrate = *program_.add_subcommand("migrate", "Bring data over from another system");
    migrate.require_subcommand(1);
    const std::size_t first_example = examples_.size();

    CLI::App& rhq = add(migrate, "rhq", rhq_, "Copy RHQ's aggregates; may be run again",
                        "onehop migrate rhq --cassandra db1 --from-keyspace rhq");
    rhq.add_option("--from-keyspace", rhq_.keyspace, "RHQ's, in the same cluster")
        ->type_name("NAME")
        ->required();
    add_rate(rhq, rhq_.rate, "Aggregates");
    add_contacts_migration(migrate);
    migrate.footer(examples_from(first_example));
  }

  void add_contacts_migration(CLI::App& migrate) {
    CLI::App& contacts =
        *migrate.add_subcommand("contacts", "Move contacts from PostgreSQL while they are being served");
    contacts.require_subcommand(1);
    const std::size_t first_example = examples_.size();

    add(contacts, "status", status_, "Say where things stand, and what to run next",
        "onehop migrate contacts status --config onehop.toml");

    CLI::App& phase = add(contacts, "phase", phase_, "Take all instances one phase on, or back",
                          "onehop migrate contacts phase dual --config onehop.toml");
    const auto& phases = store::contacts::phase_names;
    phase.add_option("name", phase_.name, "The phase to go to")
        ->required()
        ->check(CLI::IsMember(std::vector<std::string>(phases.begin(), phases.end())));
    phase.add_flag("--yes", phase_.confirmed, "Confirm the last step, which cannot be undone");

    CLI::App& backfill = add(contacts, "backfill", backfill_, "Copy the table; resumes where it left off",
                             "onehop migrate contacts backfill --config onehop.toml --rate 2000");
    add_rate(backfill, backfill_.rate, "Contacts");
    backfill.add_flag("--from-start", backfill_.from_start, "Copy what earlier runs copied, too");
    backfill.add_flag("--skip-bad-rows", backfill_.skip_bad_rows,
                      "Leave behind the rows that cannot be copied");

    CLI::App& verify =
        add(contacts, "verify", verify_, "Compare the two stores, both ways and in every table",
            "onehop migrate contacts verify --config onehop.toml --repair");
    add_rate(verify, verify_.rate, "Contacts");
    verify.add_flag("--repair", verify_.repair, "Make Cassandra agree with PostgreSQL");

    contacts.footer(
        "In order: status, phase dual, backfill, verify, phase read-cassandra, phase cassandra --yes\n\n" +
        examples_from(first_example));
  }

  std::string examples_from(std::size_t first) const {
    return fmt::format("Examples:\n  {}", fmt::join(std::span(examples_).subspan(first), "\n  "));
  }

  // If the command is chosen, `parsed` is the result.
  template <class Command>
  CLI::App& add(CLI::App& parent, const std::string& name, const Command& parsed, const std::string& purpose,
                const std::string& example) {
    CLI::App& command = *parent.add_subcommand(name, purpose);
    command.footer("Example: " + examples_.emplace_back(example));
    command.callback([this, &parsed] { line_.command = parsed; });
    add_common_flags(command);
    return command;
  }

  void add_common_flags(CLI::App& command) {
    command
        .add_option("--config", line_.sources.file, "A TOML file of settings; see the example, onehop.toml")
        ->type_name("FILE");
    add_setting(command, flags(), "--cassandra", "HOST[:PORT],...", "cassandra.contact_points",
                "The cluster to use. Without one, onehop runs a private node");
    add_setting(command, flags(), "--keyspace", "NAME", "cassandra.keyspace", "Created if absent [onehop]");
    add_setting(command, flags(), "--data-dir", "DIR", "private_node.data_dir",
                "Where the private node keeps its data [onehop-data]");

    const auto record = [this](const std::vector<std::string>& assignments) {
      for (const std::string& assignment : assignments) {
        const std::size_t sign = assignment.find('=');
        if (sign == std::string::npos) throw CLI::ValidationError("--set", "needs section.key=value");
        set_.push_back({"--set", assignment.substr(0, sign), assignment.substr(sign + 1)});
      }
    };
    command.add_option_function<std::vector<std::string>>("--set", record, "Any setting; may be repeated")
        ->type_name("section.key=value")
        ->allow_extra_args(false);
  }

  std::vector<Override>& flags() { return line_.sources.flags; }

  CLI::App program_{"Blobs, mail, time series, ordered indexes and contacts over HTTP, on Apache Cassandra.",
                    "onehop"};
  std::vector<std::string> examples_;
  CommandLine line_;
  std::vector<Override> set_;  // These beat the flags that are short for a setting.
  commands::Serve serve_;
  commands::Token token_;
  commands::Gc gc_;
  commands::Sweep sweep_;
  commands::Rollup rollup_;
  commands::MigrateRhq rhq_;
  commands::ContactsStatus status_;
  commands::ContactsPhase phase_;
  commands::ContactsBackfill backfill_;
  commands::ContactsVerify verify_;
};

}  // namespace

std::variant<CommandLine, int> parse_command_line(int argc, char** argv) {
  return Parser().parse(argc, argv);
}

}  // namespace onehop::app
