#include "onehop/store/mail/filings.hpp"

#include <fmt/format.h>

#include "onehop/store/error.hpp"

namespace onehop::store::mail {
namespace {

constexpr std::int32_t few = 8;

}  // namespace

Task<> Filings::add(MailboxId mailbox, Entry entry, std::shared_ptr<Hold> hold) {
  const std::optional<State> before = co_await find(mailbox, entry.message);
  if (before && before->filed) co_return;
  const net::WriteTime time = time_above(database_, before ? std::optional(before->written) : std::nullopt);
  if (!before) {
    const bool admitted =
        co_await limit_.admit(entry.message, mailbox.path, mailbox.generation, RowLimit::most_samples);
    if (!admitted) {
      throw Error(Failure::too_many_mailboxes,
                  fmt::format("the message has been in about {} mailboxes, which is the limit: post it again",
                              RowLimit::most_samples * RowLimit::rows_per_sample));
    }
  }
  co_await add_at(time, std::move(mailbox), std::move(entry), std::move(hold));
}

Task<> Filings::add_at(net::WriteTime time, MailboxId mailbox, Entry entry, std::shared_ptr<Hold> hold) {
  const Shelves::Shelf shelf = co_await shelves_.add(mailbox, entry, time);
  co_await hold->commit(write(mailbox, entry.message, {true, time, entry.received, shelf}));
}

Task<> Filings::remove(MailboxId mailbox, std::string message) {
  const std::optional<State> before = co_await find(mailbox, message);
  if (!before) co_return;
  const net::WriteTime time = before->filed ? time_above(database_, before->written) : before->written;
  if (before->filed) co_await write(mailbox, message, {false, time, before->received, before->shelf});
  co_await shelves_.remove(mailbox, {before->received, message}, before->shelf, time);
}

Task<bool> Filings::contains(MailboxId mailbox, std::string message) const {
  const std::optional<State> state = co_await find(mailbox, message);
  co_return state && state->filed;
}

Task<Filings::Some> Filings::first_of(std::string message) const {
  const auto rows = co_await select_first_(message, few).rows();
  co_return filed_in(rows, rows.size() < few);
}

Task<Filings::Some> Filings::among(std::string message, std::vector<std::string> paths) const {
  co_return filed_in(co_await select_among_(message, paths).rows(), true);
}

Filings::Some Filings::filed_in(const cql::Rows<Row>& rows, bool complete) {
  Some some{{}, complete};
  for (Row& row : rows) {
    if (row.filed) some.mailboxes.push_back({std::move(row.path), row.generation});
  }
  return some;
}

}  // namespace onehop::store::mail
