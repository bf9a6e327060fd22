// Keeps a private node in the given directory until it is killed.

#include <unistd.h>

#include "onehop/node/private_node.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const onehop::node::PrivateNode node({.directory = argv[1], .heap_mib = 512, .quick = true});
  ::pause();
}
