// The drop-in libraries are loaded side by side into the tests, which have a Kokkos of their own.
#pragma once

#include <dlfcn.h>

#include "testing.hpp"

namespace potentia::test {

template <class Function>
Function* entry_point(const std::string& host, const char* name) {
  const std::string path = POTENTIA_LIBRARY_FOLDER "/libpotentia_" + host + ".so";
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) detail::fail(dlerror());
  return reinterpret_cast<Function*>(symbol);
}

}  // namespace potentia::test
