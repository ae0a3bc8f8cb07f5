// The units of a gravity run, from --units, --G and the table's labels.
#pragma once

#include <cli/commands.hpp>
#include <potentia/io/particles/table_file.hpp>

namespace potentia::cli {

struct GravityUnits {
  double G = 1;
  /// What is printed after a value.
  std::string of_G, of_length, of_energy = " (in the file's units)";
};

/// Converts the table if --units asks for that, and adds to its warnings if labels play no part in G.
GravityUnits settle_units(detail::io::particles::TableFile& file, const GravityArguments& arguments);

}  // namespace potentia::cli
