// Which axes are periodic.
#pragma once

#include <cli/commands.hpp>
#include <potentia/io/structure_file.hpp>

namespace potentia::cli {

/// Applies --pbc. Without it, a file that does not state its boundaries is periodic, which is wrong for a slab whose
/// box ends at its surfaces. So this warns of atoms that overlap across a boundary.
void settle_boundaries(detail::io::StructureFile& file, const EamArguments& arguments);

}  // namespace potentia::cli
