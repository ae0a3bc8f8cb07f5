// What the labels of a particle table mean for its values and for G.
#pragma once

#include <potentia/io/particles/columns.hpp>
#include <potentia/io/particles/table_file.hpp>

namespace potentia::detail::io::particles {

/// Brings the components of each vector, and the softenings, to one unit, and notes the units in the table.
/// `where` starts a warning about a label, and `sun` is the solar mass in kg.
void apply_labels(TableFile& file, const std::string& where, const std::vector<Column>& columns, const Places& places,
                  const std::string& softening_unit, double sun);

/// Converts the table to the one of unit_systems that has this name, and returns its G.
double adopt_system(TableFile& file, std::string_view name);

/// The G that the file's labels prove. If they speak of units but prove none, it warns that G is left at 1, and that
/// `remedy` settles it.
std::optional<double> G_of_file(TableFile& file, std::string_view remedy);

}  // namespace potentia::detail::io::particles
