// What the labels of a table's columns mean.
#pragma once

#include <potentia/io/particles/units.hpp>

namespace potentia::detail::io::particles {

inline constexpr std::array<std::string_view, 7> quantities = {"mass", "x", "y", "z", "vx", "vy", "vz"};
/// For each of the quantities its column, or npos.
using Places = std::array<std::size_t, 7>;
inline constexpr std::size_t first_velocity = 4;

inline Dimension dimension_of(std::size_t quantity) {
  return quantity == 0 ? Dimension::mass : quantity < first_velocity ? Dimension::length : Dimension::speed;
}

struct Column {
  std::string name, unit;
  std::size_t quantity = npos;
};

/// In lower case, and without blanks, dots and underscores.
std::string plain_name(std::string_view name);

/// Takes "x", "pos_x", "x [pc]", "x_[pc]", "x (pc)", "x_pc" and "x/pc", in any letter case.
Column read_label(std::string_view label);

bool has_mass_and_position(const std::vector<Column>& columns);
inline constexpr const char* incomplete_names = "this seems to name the columns, but not all of mass, x, y and z";
/// Refuses columns that are ambiguous or incomplete. `where` starts the message, as "file:3: " does.
Places find_places(const std::string& where, const std::vector<Column>& columns);

/// The quantities that are named anywhere in the text, in the order of their first mention.
std::vector<std::size_t> quantities_mentioned(std::string_view text);

}  // namespace potentia::detail::io::particles
