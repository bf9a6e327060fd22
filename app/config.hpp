#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <spdlog/common.h>

#include "onehop/http/options.hpp"
#include "onehop/net/options.hpp"
#include "onehop/node/private_node.hpp"
#include "onehop/store/contacts/options.hpp"
#include "onehop/store/gc/options.hpp"
#include "onehop/store/index/options.hpp"
#include "onehop/store/mail/options.hpp"
#include "onehop/store/options.hpp"
#include "onehop/store/series/options.hpp"

namespace onehop::app {

struct LogOptions {
  spdlog::level::level_enum level = spdlog::level::info;
  bool json = false;
  bool access = false;
};

struct Token {
  std::string hash;  // raw bytes
  http::Grant grant;
};

struct HttpsFiles {
  std::string certificate_file;  // HTTPS is off without one
  std::string key_file;
};

// conf/onehop.toml describes every setting.
struct Config {
  Config();

  std::string listen = "127.0.0.1:8080";
  http::ServerOptions server;
  HttpsFiles https;
  std::map<std::string, Token> tokens;  // by name
  net::SessionOptions cassandra;        // With no contact points, the private node is used.
  node::PrivateNodeOptions private_node{.directory = "onehop-data"};
  store::Options store;
  store::indexes::Options indexes;
  store::BlobOptions blobs;
  store::mail::MailOptions mail;
  store::GcOptions gc;
  store::series::SeriesOptions series;
  store::contacts::Options contacts;
  LogOptions log;

  // Unknown variables are no error, because Kubernetes sets some for any service that is named onehop.
  std::vector<std::string> unknown_variables;
};

// Its message is one line that says where the fault is and what to change.
struct BadConfig : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A setting given as text: TOML, or else a plain string.
struct Override {
  std::string origin;  // such as "--listen"
  std::string key;     // such as "server.listen"
  std::string value;
};

struct ConfigSources {
  std::string file{};                      // none if empty
  std::vector<std::string> environment{};  // NAME=VALUE
  std::vector<Override> flags{};
};

// Flags beat ONEHOP_* variables, which beat the file. Throws BadConfig.
Config load_config(const ConfigSources& sources);

// Throws BadConfig.
void check_token_name(const std::string& name);

}  // namespace onehop::app
