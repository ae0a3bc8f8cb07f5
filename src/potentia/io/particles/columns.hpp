// What the labels of a table's columns mean.
#pragma once

#include <potentia/io/front.hpp>
#include <potentia/io/particles/units.hpp>

namespace potentia::detail::io::particles {

inline constexpr std::array<std::string_view, 8> quantities = {"mass", "x", "y", "z", "vx", "vy", "vz", "softening"};
/// For each of the quantities its column, or npos.
using Places = std::array<std::size_t, quantities.size()>;
inline constexpr std::size_t first_velocity = 4, softening_place = 7;

inline Dimension dimension_of(std::size_t quantity) {
  if (quantity == 0) return Dimension::mass;
  return quantity < first_velocity || quantity == softening_place ? Dimension::length : Dimension::speed;
}

struct Column {
  std::string name, unit;
  std::size_t quantity = npos;
};

/// In lower case, and without blanks, dots and underscores.
std::string plain_name(std::string_view name);

/// Takes "x", "pos_x", "x [pc]", "x_[pc]", "x (pc)", "x_pc" and "x/pc", in any letter case.
Column read_label(std::string_view label);

std::vector<Column> read_labels(std::string_view text, char separator);
/// The first of m x y z vx vy vz.
std::vector<Column> usual_columns(std::size_t count);
/// Without the empty cells that a spreadsheet pads a line with.
std::size_t named_width(const std::vector<Column>& columns);

bool has_mass_and_position(const std::vector<Column>& columns);
/// Refuses columns that are ambiguous or incomplete. `where` starts the message, as "file:3: " does.
Places find_places(const std::string& where, const std::vector<Column>& columns, const Front& front);

/// The quantities that are named anywhere in the text, in the order of their first mention.
std::vector<std::size_t> quantities_mentioned(std::string_view text);

}  // namespace potentia::detail::io::particles
