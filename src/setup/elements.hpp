// Matching the names of elements, whose letter case differs from file to file.
#pragma once

#include <setup/front.hpp>

namespace potentia::setup {

/// The place of that name; or else of the only one that differs from it in letter case alone.
std::optional<std::size_t> find_element(const Names& elements, const std::string& name);

/// A chemical symbol gets its usual letter case, and another name that of the element that it matches.
std::string usual_spelling(const std::string& name, const Names& elements);

inline void respell(Names& names, const Names& elements) {
  for (std::string& name : names)
    if (!name.empty()) name = usual_spelling(name, elements);
}

}  // namespace potentia::setup
