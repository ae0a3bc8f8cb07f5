#include <potentia/io.hpp>

#include <potentia/io/structure_formats.hpp>

namespace potentia {

Structure read_structure(const std::string& path) {
  using namespace detail;
  TextFile file(path);
  const std::size_t start = file.text().find_first_not_of(blanks);
  file.seek(start);
  if (to_integer(trimmed(file.line()))) return read_xyz(file);
  file.seek(0);
  return read_lammps_data(file);
}

}  // namespace potentia
