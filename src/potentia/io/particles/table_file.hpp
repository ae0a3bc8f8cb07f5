// A particle table with what else its file tells, for a front that has to choose G.
#pragma once

#include <potentia/io/text.hpp>

namespace potentia::detail::io::particles {

struct TableFile {
  std::string path;
  ParticleTable table;
  /// McLuster writes the same labels over N-body units, so they prove nothing.
  bool has_mcluster_header = false;
  /// The line of a comment or title that speaks of units, or 0.
  std::int64_t remark_on_units = 0;
  Warnings warnings;
};

TableFile read_table_file(const std::string& path, std::optional<ParticleFormat> format);

}  // namespace potentia::detail::io::particles
