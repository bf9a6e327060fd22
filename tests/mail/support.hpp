#pragma once

#include <boost/beast/core/detail/base64.ipp>
#include <boost/json.hpp>
#include <fmt/format.h>

#include "app/server.hpp"
#include "support/content.hpp"
#include "support/scale.hpp"

namespace onehop::test {

namespace json = boost::json;

inline std::string base64(std::string_view bytes, std::size_t width = 76, std::string_view ending = "\r\n") {
  namespace codec = boost::beast::detail::base64;
  std::string digits(codec::encoded_size(bytes.size()), '\0');
  codec::encode(digits.data(), bytes.data(), bytes.size());
  std::string text;
  for (std::size_t at = 0; at < digits.size(); at += width) text.append(digits, at, width).append(ending);
  return text;
}

// A greeting, and one attachment with this text as its body.
inline std::string message_with(std::string_view encoded, std::string_view subject = "Hello",
                                std::string_view encoding = "base64") {
  return fmt::format(
      "From: Ann <ann@example.org>\r\nSubject: {}\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n"
      "--b\r\n\r\nSee the file.\r\n"
      "--b\r\nContent-Type: image/png; name=logo.png\r\nContent-Transfer-Encoding: {}\r\n\r\n{}\r\n--b--\r\n",
      subject, encoding, encoded);
}

inline std::string text_of(const json::value& value) {
  return std::string(value.as_string());
}

// The ids of a posted message, and the paths that lead to it.
struct Posted {
  json::value object;
  std::string id = text_of(object.at("id"));
  std::string path = "/v1/messages/" + id;

  std::string attachment(std::size_t number = 0) const {
    return "/v1/attachments/" + text_of(object.at("attachments").at(number).at("id"));
  }
};

// One user's connection to one server.
class User {
 public:
  User(const Server& server, std::string name) : client_(server.port()), name_(std::move(name)) {}

  http::Reply ask(std::string_view line, std::string_view body = "", std::string_view headers = "") {
    return client_.ask(http::head(line, fmt::format("Onehop-User: {}\r\nContent-Length: {}\r\n{}", name_,
                                                    body.size(), headers))
                           .append(body));
  }
  std::string expect(int status, std::string_view line, std::string_view body = "") {
    http::Reply reply = ask(line, body);
    EXPECT_EQ(reply.status, status) << name_ << ": " << line << ": " << reply.body.substr(0, 300);
    return std::move(reply.body);
  }
  std::string get(const std::string& path) { return expect(200, "GET " + path); }

  void create(const std::string& mailbox, std::string_view members = "{}") {
    expect(201, "PUT /v1/mailboxes/" + mailbox, members);
  }
  Posted post(std::string_view mailbox, std::string_view raw, std::string_view query = "") {
    return {json::parse(expect(201, fmt::format("POST /v1/mailboxes/{}/messages{}", mailbox, query), raw))};
  }
  void file(std::string_view mailbox, std::string_view id, std::string_view method = "PUT") {
    expect(204, fmt::format("{} /v1/mailboxes/{}/messages/{}", method, mailbox, id));
  }
  void unfile(std::string_view mailbox, std::string_view id) { file(mailbox, id, "DELETE"); }

  // The ids of all items.
  std::vector<std::string> list(std::string_view path, std::size_t limit = 100) {
    std::vector<std::string> ids;
    for (std::string cursor;;) {
      const json::value page = json::parse(get(fmt::format("{}?limit={}{}", path, limit, cursor)));
      EXPECT_LE(page.at("items").as_array().size(), limit);
      for (const json::value& item : page.at("items").as_array()) ids.push_back(text_of(item.at("id")));
      if (page.at("next").is_null()) return ids;
      cursor = "&cursor=" + text_of(page.at("next"));
    }
  }

  // Expects every way to the message to give this status.
  void expect_everywhere(int status, const Posted& message) {
    for (const std::string& path :
         {message.path, message.path + "/raw", message.path + "/body", message.attachment()})
      expect(status, "GET " + path);
    const json::value batch =
        json::parse(expect(200, "POST /v1/messages/get", fmt::format(R"({{"ids": ["{}"]}})", message.id)));
    EXPECT_EQ(batch.at(status == 200 ? "items" : "not_found").as_array().size(), 1);
  }

 private:
  http::Client client_;
  std::string name_;
};

// Runs work(user, 0) to work(user, count - 1) over several connections.
inline void in_parallel(const Server& server, const std::string& name, std::size_t count,
                        const std::function<void(User&, std::size_t)>& work, std::size_t connections = 8) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < connections) {
    threads.emplace_back([&] {
      EXPECT_NO_THROW({
        User user(server, name);
        for (std::size_t i = next++; i < count && !testing::Test::HasFailure(); i = next++) work(user, i);
      });
    });
  }
}

// The data files of a keyspace's tables, after a flush.
inline std::vector<std::filesystem::path> flushed_files(const node::Node& node, const std::string& keyspace) {
  node.nodetool({"flush", keyspace});
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(node.log().parent_path())) {
    if (entry.is_regular_file() && entry.path().parent_path().parent_path().filename() == keyspace)
      files.push_back(entry.path());
  }
  return files;
}

}  // namespace onehop::test
