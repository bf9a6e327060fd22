#include "onehop/store/contacts/matching.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <phonenumbers/phonenumberutil.h>
#include <unicode/translit.h>

namespace onehop::store::contacts {
namespace {

using i18n::phonenumbers::PhoneNumber;
using i18n::phonenumbers::PhoneNumberUtil;

constexpr std::size_t key_digits = 4;
constexpr std::size_t longest_number = 250;  // Parsing takes more than linear time.

bool is_email(std::string_view text) {
  return text.find('@') != std::string_view::npos;
}

std::string trimmed(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace({text.data(), text.size()}));
}

std::string utf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

std::string fold_email(std::string_view email) {
  return utf8(icu::UnicodeString::fromUTF8(trimmed(email)).foldCase());
}

// Latin-ASCII is for the letters that do not decompose, such as ø and ł.
std::unique_ptr<icu::Transliterator> make_accent_remover() {
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<icu::Transliterator> remover(icu::Transliterator::createInstance(
      "NFKD; [[:Nonspacing_Mark:]&[:Diacritic:]] Remove; Latin-ASCII", UTRANS_FORWARD, status));
  if (U_FAILURE(status)) throw std::runtime_error(std::string("ICU: ") + u_errorName(status));
  return remover;
}

const PhoneNumberUtil& phone_numbers() {
  return *PhoneNumberUtil::GetInstance();
}

std::optional<PhoneNumber> parse_number(std::string_view text, const std::string& region) {
  PhoneNumber number;
  if (text.size() > longest_number ||
      phone_numbers().Parse(std::string(text), region, &number) != PhoneNumberUtil::NO_PARSING_ERROR)
    return std::nullopt;
  return number;
}

std::string national_digits(const PhoneNumber& number) {
  std::string digits;
  phone_numbers().GetNationalSignificantNumber(number, &digits);
  return digits;
}

}  // namespace

std::string fold_name(std::string_view name) {
  std::string folded(name);
  if (std::ranges::all_of(name, absl::ascii_isascii)) {
    absl::AsciiStrToLower(&folded);
  } else {
    thread_local const auto accent_remover = make_accent_remover();
    auto text = icu::UnicodeString::fromUTF8(folded);
    accent_remover->transliterate(text);
    folded = utf8(text.foldCase());
  }
  absl::StripLeadingAsciiWhitespace(&folded);
  return folded;
}

bool is_region(const std::string& region) {
  return phone_numbers().GetCountryCodeForRegion(region) != 0;
}

std::optional<std::string> normalise(std::string_view identifier, const std::string& region) {
  if (is_email(identifier)) return fold_email(identifier);
  const auto number = parse_number(identifier, region.empty() ? "ZZ" : region);
  if (!number || phone_numbers().IsPossibleNumberWithReason(*number) != PhoneNumberUtil::IS_POSSIBLE ||
      national_digits(*number).size() < key_digits)
    return std::nullopt;
  std::string e164;
  phone_numbers().Format(*number, PhoneNumberUtil::E164, &e164);
  return e164;
}

std::string identifier_key(std::string_view identifier) {
  if (is_email(identifier)) return fold_email(identifier);
  std::string digits;
  if (identifier.find_first_not_of("0123456789+-()./ ") == std::string_view::npos) {
    std::ranges::copy_if(identifier, std::back_inserter(digits), absl::ascii_isdigit);
  } else {
    // It has an extension, letters or other digits. A region affects only how a number starts, so any will do
    // that does not take the start for a call to a country that does not exist.
    auto number = parse_number(identifier, "US");
    if (!number) number = parse_number(identifier, "DE");
    if (!number) return std::string(identifier);
    digits = national_digits(*number);
  }
  return digits.substr(digits.size() - std::min(digits.size(), key_digits));
}

}  // namespace onehop::store::contacts
