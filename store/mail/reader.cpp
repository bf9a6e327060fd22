#include "onehop/store/mail/reader.hpp"

namespace onehop::store::mail {

// For a message in many mailboxes the search starts from the user's side, so its cost does not grow with the
// number of people who have the message.
Task<bool> Reader::decide(std::shared_ptr<Reader> self, std::string message) {
  Filings::Some filed = co_await self->filings_.first_of(message);
  if (filed.complete) co_return co_await self->may_read_any(std::move(filed.mailboxes));

  for (std::optional<MailboxId> after = MailboxId(); after;) {
    Mailboxes::Prospects prospects = co_await self->mailboxes_.prospects(self->user_, *after);
    after = std::move(prospects.next);
    std::vector<std::string> paths;
    for (MailboxId& id : prospects.ids) paths.push_back(std::move(id.path));
    if (paths.empty()) continue;
    filed = co_await self->filings_.among(message, std::move(paths));
    if (co_await self->may_read_any(std::move(filed.mailboxes))) co_return true;
  }
  co_return false;
}

Task<bool> Reader::may_read_any(std::vector<MailboxId> mailboxes) {
  std::ranges::partition(mailboxes, [this](const MailboxId& id) { return owner_of(id.path) == user_; });
  for (const MailboxId& id : mailboxes) {
    expect(id.path);
    const Verdict& verdict = verdicts_.at(id.path);
    co_await verdict.reading->get();
    if (verdict.readable_generation == id.generation) co_return true;
  }
  co_return false;
}

void Reader::expect(const std::string& path) {
  Verdict& verdict = verdicts_[path];
  if (!verdict.reading) verdict.reading.emplace(executor_, read_rights(shared_from_this(), path));
}

Task<> Reader::read_rights(std::shared_ptr<Reader> self, std::string path) {
  const Mailbox mailbox = co_await self->mailboxes_.find(path);
  if (mailbox.right_of(self->user_) >= Right::read)
    self->verdicts_.at(path).readable_generation = mailbox.id.generation;
}

}  // namespace onehop::store::mail
