// What every list has in common: `limit` and `cursor` in, `items` and `next` out.
#pragma once

#include <boost/json/value.hpp>

#include "onehop/http/exchange.hpp"
#include "onehop/store/page.hpp"

namespace onehop::http {

store::PageRequest page_request(const Exchange& exchange);

template <class Item, class ToJson>
Task<> reply_page(Exchange& exchange, const store::Page<Item>& page, ToJson to_json) {
  boost::json::array items;
  for (const Item& item : page.items) items.push_back(to_json(item));
  boost::json::object body;
  body["items"] = std::move(items);
  body["next"] = page.next ? boost::json::value(*page.next) : nullptr;
  return exchange.reply_json(200, body);
}

}  // namespace onehop::http
