#pragma once

#include <potentia/io.hpp>

#include <string_view>

namespace potentia::detail::io {

/// The interface that the user works through: the command, Python, C or C++.
struct Front {
  /// Takes an option's name as C++ has it, and a value that may be empty.
  std::string (*wording)(std::string_view name, std::string_view value);
  WarningHandler warn;

  /// As the user would type it, for a message.
  std::string option(std::string_view name, std::string_view value = {}) const { return wording(name, value); }
  void warn_of(const std::vector<std::string>& warnings) const {
    for (const std::string& warning : warnings) warn(warning);
  }
};

}  // namespace potentia::detail::io
