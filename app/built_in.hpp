// What the build puts into the program.
#pragma once

#include <span>
#include <string_view>

namespace onehop::app {

extern const std::string_view version;

struct File {
  std::string_view path;  // within app/, such as "status/page.html"
  std::string_view text;
};
extern const std::span<const File> built_in_files;

}  // namespace onehop::app
