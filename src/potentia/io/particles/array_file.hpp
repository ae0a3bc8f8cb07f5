// Particles from a .npy file: a matrix with a row for each, or a structured array whose fields are named as columns
// are.
#pragma once

#include <potentia/io/particles/table_file.hpp>

namespace potentia::detail::io::particles {

TableFile read_array_file(const std::string& path, std::string_view bytes);

}  // namespace potentia::detail::io::particles
