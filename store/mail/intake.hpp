#pragma once

#include "onehop/store/blob/transfer.hpp"
#include "onehop/store/mail/options.hpp"

namespace onehop::store::mail {

// One message on its way into memory. It counts against the thread's budget until it is destroyed.
class Intake {
 public:
  Intake(const MailOptions& options, std::uint64_t& thread_total)
      : options_(options), thread_total_(thread_total) {}
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake() { thread_total_ -= size_; }

  // Throws Error if the message is too large, or there is no room for it beside the others.
  Task<Bytes> read(Source source);

 private:
  void check_size(std::uint64_t size) const;

  const MailOptions& options_;
  std::uint64_t& thread_total_;
  std::uint64_t size_ = 0;
};

}  // namespace onehop::store::mail
