// When two names, or two phone numbers or e-mail addresses, count as the same.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onehop::store::contacts {

// Without case and accents: "Bjørn" is "bjorn".
std::string fold_name(std::string_view name);

// `region` is such as "FR".
bool is_region(const std::string& region);

// An e-mail address without case, or a phone number in E.164. Nothing for what is neither, which includes a
// national number if the region is empty.
std::optional<std::string> normalise(std::string_view identifier, const std::string& region);

// What identifiers have in common if they are the same in any region: of a phone number, the last four
// digits. Contacts are filed under it, so neither a new region nor a new numbering plan has to move a row.
std::string identifier_key(std::string_view identifier);

}  // namespace onehop::store::contacts
