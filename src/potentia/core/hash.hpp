#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace potentia::detail {

/// For comparing arrays between processes. The values must have no padding.
template <class T>
std::size_t hash_of(const std::vector<T>& values) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

}  // namespace potentia::detail
