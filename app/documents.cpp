#include "onehop/app/documents.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "onehop/app/built_in.hpp"
#include "onehop/store/digest.hpp"

namespace onehop::app {
namespace {

namespace json = boost::json;

std::vector<std::string_view> files(std::string_view folder, std::string_view ending) {
  std::vector<std::string_view> texts;
  for (const auto& [path, text] : built_in_files) {
    if (path.starts_with(folder) && path.ends_with(ending)) texts.push_back(text);
  }
  return texts;
}

std::string status_code(std::string_view ending) {
  return fmt::to_string(fmt::join(files("status/", ending), "\n"));
}

std::string policy_source(std::string_view code) {
  return fmt::format("'sha256-{}'", absl::Base64Escape(std::string(store::Digest::of(code).view())));
}

// Where both have a value that is not an object, the one that is there stays.
void merge(json::object& whole, const json::object& part) {
  for (const auto& member : part) {
    const auto [found, added] = whole.emplace(member.key(), member.value());
    if (!added && found->value().is_object()) merge(found->value().as_object(), member.value().as_object());
  }
}

}  // namespace

StatusPage status_page() {
  const std::string style = status_code(".css");
  const std::string script = status_code(".js");
  return {
      Bytes(absl::StrReplaceAll(status_code(".html"), {{"/* style */", style}, {"/* script */", script}})),
      fmt::format("default-src 'none'; style-src {}; script-src {}; connect-src 'self'; img-src data:; "
                  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                  "require-trusted-types-for 'script'; trusted-types 'none'",
                  policy_source(style), policy_source(script))};
}

Bytes openapi_document() {
  json::object document = json::parse(files("openapi/", "root.json").at(0)).as_object();
  for (const std::string_view part : files("openapi/", ".json"))
    merge(document, json::parse(part).as_object());
  document["info"].as_object()["version"] = version;

  // Every operation can meet the server's own errors, so the files list only those that they add.
  const json::object shared = document.at("x-shared-responses").as_object();
  document.erase("x-shared-responses");
  for (auto& path : document["paths"].as_object()) {
    for (auto& operation : path.value().as_object()) {
      if (operation.key() == "parameters") continue;
      json::object& responses = operation.value().at("responses").as_object();
      for (const auto& response : shared) responses.emplace(response.key(), response.value());
    }
  }
  return Bytes(json::serialize(document) + '\n');
}

}  // namespace onehop::app
