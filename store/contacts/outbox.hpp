#pragma once

#include "onehop/store/contacts/journal.hpp"
#include "onehop/store/contacts/legacy.hpp"

namespace onehop::store::contacts {

// Brings the changes that SQL has committed to Cassandra, each user's in order. Any number of instances may
// do so at once.
class Outbox {
 public:
  Outbox(Legacy& legacy, const Journal& journal) : legacy_(legacy), journal_(journal) {}

  // At least those that are pending now.
  Task<> mirror(const std::string& user);
  Task<> mirror_all();

  // Shortens the feed in SQL.
  Task<> forget_before(net::WriteTime oldest);

 private:
  Legacy& legacy_;
  const Journal& journal_;
};

}  // namespace onehop::store::contacts
