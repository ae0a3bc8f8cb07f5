// The periodic table.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace potentia::detail::io {

inline constexpr int heaviest_element = 118;

/// The chemical symbol, or the number itself if there is none.
std::string element_symbol(std::int64_t atomic_number);

/// The inverse, for a symbol in any letter case.
std::optional<int> atomic_number(std::string_view name);

/// "Cu" for "cu" or "CU", if it is an element's symbol in any letter case.
std::optional<std::string> as_symbol(std::string_view name);

/// The mass in g/mol that ASE gives an atom with this symbol, if it is an element's.
std::optional<double> standard_mass(std::string_view symbol);

}  // namespace potentia::detail::io
