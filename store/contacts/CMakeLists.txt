target_sources(onehop_store PRIVATE
  backfill.cpp change.cpp comparison.cpp contact.cpp contact_store.cpp cursor.cpp journal.cpp legacy.cpp
  legacy_table.cpp mapping.cpp matching.cpp migration.cpp outbox.cpp postgres.cpp rows.cpp search.cpp stores.cpp
  users.cpp verify.cpp)
target_link_libraries(onehop_store PRIVATE absl::time Boost::json ICU::i18n ICU::uc onehop::phonenumber
                                           PostgreSQL::PostgreSQL)
