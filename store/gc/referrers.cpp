// Every store that refers to chunks. The chunks of one that is missing here would be collected.
#include "onehop/store/blob/record.hpp"
#include "onehop/store/gc/scan.hpp"
#include "onehop/store/mail/sweeper.hpp"

namespace onehop::store {
namespace {

class BlobReferrer : public Referrer {
 public:
  explicit BlobReferrer(Collection& collection) : collection_(collection) {}

  Task<> list_chunks(Visit visit) override {
    Scan<ContentRow> scan(collection_, "blobs", ContentRow::columns, ContentRow::page_size);
    while (const auto page = co_await scan.next()) {
      for (const ContentRow& row : *page) visit_chunks(BlobRecord(row.content()), visit);
    }
  }

 private:
  Collection& collection_;
};

}  // namespace

void Referrer::visit_chunks(const BlobRecord& record, const Visit& visit) {
  if (record.is_inline()) return;
  for (std::size_t index = 0; index * chunk_size < record.size(); ++index) visit(record.chunk(index));
}

std::vector<std::unique_ptr<Referrer>> all_referrers(Collection& collection) {
  std::vector<std::unique_ptr<Referrer>> referrers;
  referrers.push_back(std::make_unique<BlobReferrer>(collection));
  referrers.push_back(std::make_unique<mail::Sweeper>(collection));
  return referrers;
}

}  // namespace onehop::store
