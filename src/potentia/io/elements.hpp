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

/// The mass in g/mol that ASE gives an atom with this symbol, if it is an element's.
std::optional<double> standard_mass(std::string_view symbol);

}  // namespace potentia::detail::io
