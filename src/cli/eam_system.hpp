// The input that eam, md and relax share.
#pragma once

#include <cli/commands.hpp>
#include <potentia/io/structure_file.hpp>

namespace potentia::cli {

/// A structure whose type names are all elements of the potential, or empty for types without atoms.
struct EamSystem : detail::io::StructureFile {
  EamPotential potential;
  std::string style;
  EamPrecision precision = EamPrecision::double_precision;  ///< The one in use.

  const char* precision_name() const { return precision == EamPrecision::mixed ? "mixed" : "double"; }
};

/// Reports the warnings that matter to all three commands.
EamSystem load_system(const EamArguments& arguments);

/// Which of the structure's types have atoms.
std::vector<bool> types_with_atoms(const Structure& structure);

/// The number of atoms in that many copies. Throws if they are past the limit, or cannot be copied.
std::int64_t replicated_size(const Structure& structure, const std::vector<int>& copies);
/// This rank's block of their atoms. Copies run along the first axis fastest, each with all the atoms in their order.
Structure own_share(const Structure& structure, const std::vector<int>& copies = {1, 1, 1});

void warn_past_table(std::optional<std::int64_t> atom);

}  // namespace potentia::cli
