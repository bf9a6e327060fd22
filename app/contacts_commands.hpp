#pragma once

#include "onehop/app/config.hpp"
#include "onehop/store/contacts/migration.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace onehop::app {

// `onehop migrate contacts` and its sub-commands.
class ContactsCommands {
 public:
  ContactsCommands(CLI::App& migrate, const std::function<void(CLI::App&)>& add_common_flags);
  ContactsCommands(const ContactsCommands&) = delete;
  ContactsCommands& operator=(const ContactsCommands&) = delete;

  // After the command line has been parsed.
  bool chosen() const;
  int run(const Config& config) const;

 private:
  Task<> perform(store::contacts::Stores& stores, store::Progress& progress, std::string& outcome) const;

  CLI::App& contacts_;
  std::string phase_;
  bool confirmed_ = false;
  store::contacts::BackfillOptions backfill_;
  store::contacts::VerifyOptions verify_;
};

}  // namespace onehop::app
