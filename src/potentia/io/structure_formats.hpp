#pragma once

#include <potentia/core/structure.hpp>
#include <potentia/io/text.hpp>

namespace potentia::detail {

/// Both start with the file's first line that is not blank, or its title, as the current one.
Structure read_xyz(TextFile& file);
Structure read_lammps_data(TextFile& file);

inline Vec3 read_vector(const TextFile& file, const Words& words, std::size_t first, std::string_view what) {
  return {file.finite_number(words[first], what), file.finite_number(words[first + 1], what),
          file.finite_number(words[first + 2], what)};
}

}  // namespace potentia::detail
