#include <potentia/io/particles/columns.hpp>

#include <potentia/io/particles/cells.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

std::size_t quantity_named(std::string_view name) {
  constexpr std::array<std::string_view, quantities.size()> spellings = {
      "mass m masses",
      "x x1 rx posx xpos positionx",
      "y x2 ry posy ypos positiony",
      "z x3 rz posz zpos positionz",
      "vx v1 velx xvel velocityx",
      "vy v2 vely yvel velocityy",
      "vz v3 velz zvel velocityz",
      "softening softenings softeninglength soft hsoft rsoft eps epsilon"};
  const std::string plain = plain_name(name);
  for (std::size_t quantity = 0; quantity < spellings.size(); ++quantity)
    if (is_one_of(plain, spellings[quantity])) return quantity;
  return npos;
}

bool is_capital(const Column& column) { return column.name[0] >= 'A' && column.name[0] <= 'Z'; }

/// Of two columns with one name, such as z_[pc] and the metallicity Z, the one that is labelled like x is the quantity.
int likeness(const Column& column, const Column& x) {
  const Unit::Kind kind = read_unit(column.unit, dimension_of(column.quantity)).kind;
  const int by_unit = kind == Unit::unknown ? 0 : column.unit.empty() == x.unit.empty() ? 4 : 2;
  return by_unit + (column.quantity > 1 && is_capital(column) == is_capital(x) ? 1 : 0);
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  plain.erase(std::remove_if(plain.begin(), plain.end(), [](char c) { return c == '_' || c == ' ' || c == '.'; }),
              plain.end());
  return plain;
}

Column read_label(std::string_view label) {
  constexpr std::size_t longest_name = 20;
  // Some programs number their columns, as in "1:mass".
  if (const std::size_t colon = label.find(':'); colon != npos && to_integer(label.substr(0, colon)))
    label = trimmed(label.substr(colon + 1));
  if (const std::size_t last = label.size() - 1; !label.empty() && (label[last] == ']' || label[last] == ')')) {
    const std::size_t open = label[last] == ']' ? label.rfind('[') : label.find('(');
    if (open != npos && open > 0) {
      std::string_view name = trimmed(label.substr(0, open));
      if (name.size() > 1 && name.back() == '_') name.remove_suffix(1);
      return {std::string(name), std::string(label.substr(open + 1, last - open - 1)), quantity_named(name)};
    }
  }
  if (const std::size_t quantity = quantity_named(label); quantity != npos) return {std::string(label), {}, quantity};
  for (std::size_t cut = label.find_first_of("_ /", 1); cut < longest_name; cut = label.find_first_of("_ /", cut + 1)) {
    const std::size_t quantity = quantity_named(label.substr(0, cut));
    std::string_view unit = label.substr(cut + 1);
    if (starts_with(unit, "in ") || starts_with(unit, "in_")) unit.remove_prefix(3);
    if (quantity == npos) continue;
    if (read_unit(unit, dimension_of(quantity)).kind == Unit::physical || is_one_of(lower_case(unit), "nb nbody"))
      return {std::string(label.substr(0, cut)), std::string(unit), quantity};
  }
  return {std::string(label), {}, npos};
}

std::vector<Column> read_labels(std::string_view text, char separator) {
  std::vector<Column> columns;
  for (const std::string_view label : split_labels(text, separator)) columns.push_back(read_label(label));
  return columns;
}

std::vector<Column> usual_columns(std::size_t count) {
  std::vector<Column> columns = read_labels("m x y z vx vy vz", list_separator);
  columns.resize(count);
  return columns;
}

std::size_t named_width(const std::vector<Column>& columns) {
  std::size_t width = columns.size();
  while (width > 0 && columns[width - 1].name.empty()) --width;
  return width;
}

bool has_mass_and_position(const std::vector<Column>& columns) {
  for (std::size_t quantity = 0; quantity < first_velocity; ++quantity)
    if (std::none_of(columns.begin(), columns.end(), [&](const Column& c) { return c.quantity == quantity; }))
      return false;
  return true;
}

Places find_places(const std::string& where, const std::vector<Column>& columns, const Front& front) {
  const std::string advice = "; name the columns with " + front.option("columns");
  if (!has_mass_and_position(columns)) fail(where, "this names the columns, but not all of mass, x, y and z", advice);
  const Column& x = *std::find_if(columns.begin(), columns.end(), [](const Column& c) { return c.quantity == 1; });
  Places places;
  places.fill(npos);
  for (std::size_t quantity = 0; quantity < places.size(); ++quantity) {
    int best = -1, equals = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].quantity != quantity) continue;
      const int score = likeness(columns[i], x);
      if (score > best) best = score, equals = 0, places[quantity] = i;
      equals += score == best ? 1 : 0;
    }
    if (equals > 1) fail(where, "two columns are named ", quantities[quantity], advice);
  }
  const auto missing = std::count(places.begin() + first_velocity, places.begin() + softening_place, npos);
  if (missing == 1 || missing == 2) fail(where, "only some of vx, vy and vz are named", advice);
  return places;
}

std::vector<std::size_t> quantities_mentioned(std::string_view text) {
  std::vector<std::size_t> found;
  for (const std::string_view word : split(text, " \t\r,;:|#%\"'()[]{}_/=.")) {
    const std::size_t quantity = quantity_named(word);
    if (quantity < softening_place && std::find(found.begin(), found.end(), quantity) == found.end())
      found.push_back(quantity);
  }
  return found;
}

}  // namespace potentia::detail::io::particles
