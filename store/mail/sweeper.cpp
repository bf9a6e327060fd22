#include "onehop/store/mail/sweeper.hpp"

#include "onehop/store/gc/scan.hpp"
#include "onehop/store/mail/record.hpp"
#include "onehop/store/window.hpp"

namespace onehop::store::mail {
namespace {

constexpr std::size_t most_strays = 20'000;
constexpr std::size_t most_mailboxes = 20'000;
constexpr std::int32_t filings_per_page = 100;

}  // namespace

Task<> Sweeper::list_chunks(Visit visit) {
  Scan<ContentRow> scan(collection_, "messages", ContentRow::columns, ContentRow::page_size);
  while (const auto page = co_await scan.next()) {
    for (const ContentRow& row : *page) {
      for (std::string& content : decode<MessageRecord>(row.content()).contents)
        visit_chunks(BlobRecord(Bytes(std::move(content))), visit);
    }
  }
}

// A stray that is spared after all keeps its chunks, because list_chunks() has the last word on them.
Task<> Sweeper::survey(Visit visit) {
  deleted_.clear();
  std::map<std::string, Stray> strays;
  Scan<ContentRow> scan(collection_, "messages", ContentRow::columns, ContentRow::page_size);
  while (const auto page = co_await scan.next()) {
    std::vector<ContentRow> rows;
    for (ContentRow& row : *page) rows.push_back(std::move(row));
    const auto dead = co_await gather(database_, Collection::rows_at_once, rows.size(),
                                      [&](std::size_t i) { return dead_filings(rows[i].key.bytes); });
    for (std::size_t i = 0; i < rows.size(); ++i) {
      auto record = decode<MessageRecord>(rows[i].content());
      if (dead[i]) {
        strays[rows[i].key.bytes] = {*dead[i], record.attachments.size()};
      } else {
        for (std::string& content : record.contents)
          visit_chunks(BlobRecord(Bytes(std::move(content))), visit);
      }
    }
    if (strays.size() >= most_strays) co_await remove_unheld(std::exchange(strays, {}));
  }
  co_await remove_unheld(std::move(strays));
}

Task<std::optional<Digest>> Sweeper::dead_filings(std::string message) {
  Hasher seen;
  auto pager = select_filings_(message).pages(filings_per_page, in_every_dc);
  while (const auto page = co_await pager.next()) {
    co_await collection_.rate.take(page->size());
    for (const Filing& filing : *page) {
      if (filing.written >= collection_.cutoff) co_return std::nullopt;
      if (filing.filed && !co_await is_deleted({filing.path, filing.generation})) co_return std::nullopt;
      seen.add(encode(std::tuple(filing.path, filing.generation, filing.written)));
    }
  }
  co_return seen.finish();
}

// An old answer does no harm: a deletion is final, and "no" only spares.
Task<bool> Sweeper::is_deleted(MailboxId mailbox) {
  if (const auto known = deleted_.find(mailbox); known != deleted_.end()) co_return known->second;
  const auto row = co_await select_deleted_(mailbox.path, mailbox.generation).first(in_every_dc);
  if (deleted_.size() >= most_mailboxes) deleted_.clear();
  co_return deleted_[std::move(mailbox)] = row && std::get<0>(*row).has_value();
}

Task<> Sweeper::remove_unheld(std::map<std::string, Stray> strays) {
  if (strays.empty()) co_return;
  co_await collection_.list_held([&](std::string_view item) { strays.erase(std::string(item)); });
  Window<> window(database_, Collection::rows_at_once);
  for (std::size_t done = 0; const auto& [message, stray] : strays) {
    collection_.progress.set({"removing messages", done++, strays.size()});
    co_await window.add(remove(message, stray));
  }
  co_await window.finish();
}

// The message's row is last, so that the next collection finds what this one leaves undone.
Task<> Sweeper::remove(std::string message, Stray stray) {
  if (co_await dead_filings(message) != stray.filings) co_return;
  if (!collection_.options.dry_run) {
    // Keys are never used again, so a timestamp far ahead swallows nothing that is wanted.
    const net::RequestOptions for_good{.consistency = in_every_dc.consistency,
                                       .timestamp = database_.write_time() + std::chrono::days(1)};
    co_await collection_.rate.take(stray.attachments + 2);
    for (std::size_t number = 0; number < stray.attachments; ++number)
      co_await delete_attachment_(attachment_key(message, number)).run(for_good);
    co_await delete_filings_(message).run(for_good);
    co_await delete_message_(message).run(for_good);
    ++removals_;
  }
  ++collection_.tally.messages_removed;
}

}  // namespace onehop::store::mail
