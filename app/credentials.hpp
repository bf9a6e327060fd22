// From the configuration's tokens and certificate files to what the server checks, and back.
#pragma once

#include "onehop/app/config.hpp"

namespace onehop::app {

// Throws BadConfig if the certificate cannot be used.
std::shared_ptr<const http::Credentials> load_credentials(const Config& config);

// Reads the sources again, and logs the outcome. What cannot be read stays as it is in `present`, and neither
// tokens nor HTTPS are ever switched off.
std::shared_ptr<const http::Credentials> reload_credentials(const ConfigSources& sources,
                                                            const http::Credentials& present);

// `onehop token`: prints a new token on standard error, and its entry for the configuration on standard
// output. `settings` are its role, stores and user as they were typed.
void print_new_token(const ConfigSources& sources, std::string name, const std::vector<Override>& settings);

}  // namespace onehop::app
