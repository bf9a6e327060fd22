target_sources(onehop_store PRIVATE
  appender.cpp archive.cpp batch.cpp block.cpp catalog.cpp claim.cpp entries.cpp key.cpp log.cpp reading.cpp
  reclaimer.cpp registrar.cpp revision.cpp rhq_migration.cpp rhq_table.cpp sealer.cpp segment.cpp selector.cpp
  series_seal.cpp series_store.cpp)
target_link_libraries(onehop_store PRIVATE ${re2_LINK_LIBRARIES} PkgConfig::zstd)
