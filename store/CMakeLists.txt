onehop_layer(
  cache.cpp content_table.cpp database.cpp delete_watcher.cpp deletion.cpp digest.cpp envelope.cpp error.cpp
  housekeeper.cpp instance.cpp parallel.cpp resumable.cpp schema.cpp tables.cpp
  blob/blob_store.cpp blob/buckets.cpp blob/chunks.cpp blob/listing.cpp blob/record.cpp blob/transfer.cpp
  gc/collection.cpp gc/collector.cpp gc/holds.cpp gc/jobs.cpp gc/referrers.cpp
  index/catalog.cpp index/index_store.cpp index/pairs.cpp index/range.cpp index/sweep.cpp
  mail/base64_lines.cpp mail/contents.cpp mail/filings.cpp mail/gmime.cpp mail/mail_store.cpp mail/mailboxes.cpp
  mail/memory.cpp mail/parts.cpp mail/reader.cpp mail/row_limit.cpp mail/shelves.cpp mail/split.cpp mail/sweeper.cpp)
target_link_libraries(onehop_store PUBLIC onehop::net
                                   PRIVATE absl::strings onehop::gmime OpenSSL::Crypto PkgConfig::lz4 PkgConfig::xxhash)
onehop_precompile(onehop_store)

add_subdirectory(series)
add_subdirectory(contacts)
