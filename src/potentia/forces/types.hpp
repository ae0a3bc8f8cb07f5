// From the caller's types to the elements of a potential.
#pragma once

#include <potentia/core/error.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace potentia::detail {

struct TypeMap {
  std::vector<int> used;             ///< The potential's elements that some type has, and at least one.
  std::vector<int> element_of_type;  ///< Places in `used`, or -1 for a type whose name is empty.

  /// `owner` is the public class, for messages.
  template <class Element>
  TypeMap(const char* owner, const std::vector<Element>& elements, const std::vector<std::string>& names) {
    std::vector<std::string> known;
    known.reserve(elements.size());
    for (const Element& element : elements) known.push_back(element.name);
    for (const std::string& name : names) {
      const auto index = static_cast<int>(std::find(known.begin(), known.end(), name) - known.begin());
      if (!name.empty() && index == static_cast<int>(known.size()))
        fail("potentia::", owner, ": the potential has no element '", name, "', only ", joined(known));
      const auto place = static_cast<int>(std::find(used.begin(), used.end(), index) - used.begin());
      if (!name.empty() && place == static_cast<int>(used.size())) used.push_back(index);
      element_of_type.push_back(name.empty() ? -1 : place);
    }
    if (used.empty()) used.push_back(0);
  }
};

}  // namespace potentia::detail
