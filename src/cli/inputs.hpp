// Input files, which may be pipes, for one process or many.
#pragma once

#include <cli/commands.hpp>
#include <cli/output.hpp>
#include <potentia/io/structure_file.hpp>

namespace potentia::cli {

/// Throws if a rank finds other contents under this name than rank 0 does. Pipes are left alone. Collective.
void require_same_file(const std::string& path);

/// Rank 0 reads the file, once, and passes it on. Collective.
detail::io::TextFile read_on_all_ranks(const std::string& path);

/// The same for the one frame that the arguments choose.
detail::io::StructureFile read_structure_on_all_ranks(const StructureArguments& arguments);
/// For a command that runs on one rank.
detail::io::StructureFile read_structure_alone(const StructureArguments& arguments);

/// If the last of several frames was taken without --frame. Call it after the checks, so that a refusal is one line.
void warn_of_other_frames(const StructureArguments& arguments, const detail::io::StructureFile& file);
/// Adds which frame the results are for, if the file has several.
Json with_frame(Json results, const detail::io::StructureFile& file);

}  // namespace potentia::cli
