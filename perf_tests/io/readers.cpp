// Reading takes time in proportion to the atoms.
#include <potentia/io.hpp>

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "harness.hpp"

namespace potentia::bench {
namespace {

enum class Format { xyz, lammps_data, particles };

/// A data file's ids run backwards, so that they have to be sorted.
void write(const std::string& path, Format format, int n) {
  std::ofstream out(path);
  out.precision(17);
  if (format == Format::xyz) out << n << "\nLattice=\"9 0 0 0 9 0 0 0 9\"\n";
  if (format == Format::lammps_data)
    out << '\n' << n << " atoms\n1 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n\nAtoms\n\n";
  for (Index i = 0; i < n; ++i) {
    if (format == Format::lammps_data) out << n - i << ' ';
    out << (format == Format::xyz ? "Cu" : "1");
    for (int c = 0; c < (format == Format::particles ? 6 : 3); ++c) out << ' ' << scrambled(6 * i + c);
    out << '\n';
  }
}

void read(benchmark::State& state, Format format, int n) {
  const std::string path = std::filesystem::temp_directory_path() / detail::concatenate("potentia-", getpid());
  write(path, format, n);
  std::vector<Vec3> positions;
  const double seconds = time_calls(state, 5, [&] {
    positions = format == Format::particles ? read_particles(path).positions : read_structure(path).positions;
  });
  std::filesystem::remove(path);
  state.counters["ns/atom"] = 1e9 * seconds / n;
  require_small(
      state, std::abs(positions.at(format == Format::lammps_data ? 0 : n - 1)[0] - scrambled(Index{6} * (n - 1))), 0);
}

}  // namespace

void add_readers() {
  for (const int n : {100000, 1000000}) {
    add(detail::concatenate("io/xyz_", n), read, Format::xyz, n);
    add(detail::concatenate("io/lammps_data_", n), read, Format::lammps_data, n);
    add(detail::concatenate("io/particles_", n), read, Format::particles, n);
  }
}

}  // namespace potentia::bench
