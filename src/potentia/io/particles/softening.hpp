// The column of a particle table that gives each particle a softening length.
#pragma once

#include <potentia/io/particles/columns.hpp>
#include <potentia/io/particles/table_file.hpp>

#include <cmath>

namespace potentia::detail::io::particles {

struct SofteningColumn {
  std::size_t column = npos;
  std::string name, unit;

  /// Adds a particle's value to the table. A name such as eps has other uses too, so a value that is no length is not
  /// an error: the column is then given up, with a warning that where() starts.
  template <class Where>
  void take(std::optional<double> value, TableFile& file, const Where& where) {
    if (value && *value >= 0 && std::isfinite(*value)) return file.table.softenings.push_back(*value);
    file.warnings.push_back(
        concatenate(where(), quote(name), " is not a length here, so that column is not used as the softening"));
    file.table.softenings.clear();
    column = npos;
  }
};

/// Takes "softening", "eps" and the like, with a unit as for x. Warns of other columns that may be meant as one.
SofteningColumn find_softening(const std::string& where, const std::vector<Column>& columns, Warnings& warnings);

}  // namespace potentia::detail::io::particles
