#include <potentia/io/particles/softening.hpp>

namespace potentia::detail::io::particles {
namespace {

bool names_softening(std::string_view name) {
  return is_one_of(plain_name(name), "softening softenings softeninglength soft hsoft rsoft eps epsilon");
}

/// A smoothing length is the softening in some codes, and not in others. A capital H is a magnitude.
bool may_name_softening(std::string_view name) {
  const std::string plain = plain_name(name);
  return name == "h" || is_one_of(plain, "hsml hsmooth smoothinglength") || starts_with(plain, "eps") ||
         starts_with(plain, "soft") || plain.find("softening") != npos;
}

/// Splits a label such as "eps_pc".
Column with_length_unit(const Column& column) {
  const std::size_t cut = column.name.find_last_of("_ /");
  if (cut == npos || !column.unit.empty()) return column;
  const Column parts{column.name.substr(0, cut), column.name.substr(cut + 1)};
  return read_unit(parts.unit, Dimension::length).kind == Unit::physical ? parts : column;
}

}  // namespace

SofteningColumn find_softening(const std::string& where, const std::vector<Column>& columns, Warnings& warnings) {
  SofteningColumn found;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column column = with_length_unit(columns[i]);
    if (found.column == npos && names_softening(column.name)) found = {i, column.name, column.unit};
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string name = with_length_unit(columns[i]).name;
    if (found.column == npos && may_name_softening(name))
      warnings.push_back(
          concatenate(where, "the column ", quote(name), " is not used; to soften by it, name it 'softening'"));
    else if (i != found.column && names_softening(name))
      warnings.push_back(
          concatenate(where, "the column ", quote(name), " is not used, since ", quote(found.name), " comes first"));
  }
  return found;
}

}  // namespace potentia::detail::io::particles
