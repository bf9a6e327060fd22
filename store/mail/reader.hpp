#pragma once

#include "onehop/async/future.hpp"
#include "onehop/store/mail/filings.hpp"

namespace onehop::store::mail {

// One user's right to read messages, for the length of one request. It reads each mailbox at most once.
// Its tasks may run side by side, and keep it alive.
class Reader : public std::enable_shared_from_this<Reader> {
 public:
  Reader(Executor executor, Mailboxes& mailboxes, const Filings& filings, std::string_view user)
      : executor_(std::move(executor)), mailboxes_(mailboxes), filings_(filings), user_(user) {}

  Task<bool> may_read(std::string message) { return decide(shared_from_this(), std::move(message)); }

  // Starts to read a mailbox that is likely to be needed.
  void expect(const std::string& path);

 private:
  struct Verdict {
    std::optional<async::Future<>> reading;
    std::optional<std::int32_t> readable_generation;
  };

  static Task<bool> decide(std::shared_ptr<Reader> self, std::string message);
  static Task<> read_rights(std::shared_ptr<Reader> self, std::string path);
  Task<bool> may_read_any(std::vector<MailboxId> mailboxes);

  Executor executor_;
  Mailboxes& mailboxes_;
  const Filings& filings_;
  std::string user_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace onehop::store::mail
