#pragma once

#include "onehop/store/series/options.hpp"
#include "onehop/store/series/reclaimer.hpp"

namespace onehop::store::series {

// What the series of one seal have in common.
struct SealContext {
  Archive& archive;
  Reclaimer& reclaimer;
  Claim& claim;
  const Retention& retention;
  Claim::State found;  // when the shard was claimed
};

// Brings one series' segments, blocks and rollups up to date with its changes. The changes of an interrupted
// seal are applied again by the next, which leads to the same points whatever part of them had been stored.
Task<> seal_series(const SealContext& context, SeriesId series, Changes changes);

}  // namespace onehop::store::series
