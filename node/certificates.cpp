#include "onehop/node/certificates.hpp"

#include "onehop/node/files.hpp"
#include "onehop/node/process.hpp"

namespace onehop::node {

CertificateAuthority::CertificateAuthority(std::filesystem::path directory)
    : directory_(std::move(directory)) {
  make_private_directory(directory_);
  identity_ = create("ca", {"-addext", "basicConstraints=critical,CA:TRUE"});
}

Identity CertificateAuthority::issue_to_server(const std::string& ip_address) const {
  return issue(ip_address, "subjectAltName=IP:" + ip_address);
}

Identity CertificateAuthority::issue_to_client(const std::string& name) const {
  return issue(name, "extendedKeyUsage=clientAuth");
}

Identity CertificateAuthority::issue(const std::string& name, const std::string& extension) const {
  return create(name, {"-CA", identity_.certificate, "-CAkey", identity_.key, "-addext", extension});
}

Identity CertificateAuthority::create(const std::string& name,
                                      const std::vector<std::string>& options) const {
  Identity made{directory_ / (name + ".pem"), directory_ / (name + ".key"), directory_ / (name + ".p12")};
  // clang-format off
  std::vector<std::string> request{
      "openssl", "req", "-x509", "-config", "/dev/null", "-subj", "/CN=" + name, "-days", "365",
      "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
      "-keyout", made.key, "-out", made.certificate};
  const std::vector<std::string> bundle{
      "openssl", "pkcs12", "-export", "-in", made.certificate, "-inkey", made.key,
      "-passout", std::string("pass:") + keystore_password, "-out", made.keystore};
  // clang-format on
  request.insert(request.end(), options.begin(), options.end());
  output_of({.argv = request});
  output_of({.argv = bundle});
  return made;
}

}  // namespace onehop::node
