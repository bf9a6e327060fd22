#pragma once

#include <boost/json/object.hpp>

#include "onehop/store/series/series_store.hpp"

namespace onehop::http {

// {"name", "labels"}
boost::json::object describe_series(std::string_view key);

// Every double is written with the fewest digits that give back its bits.
std::string answer_as_json(const store::series::Answer& answer);
std::string answer_as_csv(const store::series::Answer& answer);

std::size_t count_points(const store::series::Answer& answer);

}  // namespace onehop::http
