// The input that eam, md and relax share.
#pragma once

#include <cli/commands.hpp>
#include <setup/metal.hpp>

namespace potentia::cli {

struct LoadedSystem : setup::MetalSystem {
  std::string style;
  ForcePrecision precision = ForcePrecision::double_precision;  ///< The one in use.
  std::uint64_t potential_checksum = 0;                         ///< Of the files' text.

  const char* precision_name() const { return setup::force_precisions.name_of(precision).c_str(); }
};

LoadedSystem load_system(const MetalArguments& arguments, const setup::Purpose& purpose = {});

/// The number of atoms in that many copies. Throws if they are past the limit, or cannot be copied.
std::int64_t replicated_size(const Structure& structure, const std::vector<int>& copies);
/// This rank's block of their atoms.
Structure own_share(Structure structure, const std::vector<int>& copies = {1, 1, 1});

void warn_past_table(std::optional<std::int64_t> atom);

}  // namespace potentia::cli
