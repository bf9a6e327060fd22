#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace onehop::node {

// The files that hold one key and its certificate.
struct Identity {
  std::filesystem::path certificate;  // PEM
  std::filesystem::path key;          // PEM
  std::filesystem::path keystore;     // Both in PKCS #12, for Java.
};

// Java wants one. The files' modes are what protects the keys.
inline constexpr const char* keystore_password = "onehop";

// A throwaway authority, run with the openssl command.
class CertificateAuthority {
 public:
  explicit CertificateAuthority(std::filesystem::path directory);

  const Identity& identity() const { return identity_; }
  Identity issue_to_server(const std::string& ip_address) const;
  Identity issue_to_client(const std::string& name) const;

 private:
  Identity issue(const std::string& name, const std::string& extension) const;
  Identity create(const std::string& name, const std::vector<std::string>& options) const;

  std::filesystem::path directory_;
  Identity identity_;
};

}  // namespace onehop::node
