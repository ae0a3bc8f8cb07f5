// The reader of particle tables.
#include <python/binding.hpp>

#include <potentia/io/particles/table_units.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;

nb::tuple read_table(const nb::bytes& path, std::optional<int> format, const std::optional<std::string>& units) {
  using namespace detail::io::particles;
  const std::string name(path.c_str(), path.size());
  TableFile file;
  double G = 1;
  {
    const nb::gil_scoped_release released;
    file = read_table_file(name, format ? std::optional(static_cast<ParticleFormat>(*format)) : std::nullopt);
    G = units ? adopt_system(file, *units) : G_of_file(file, "the argument units").value_or(1);
  }
  nb::list warnings;
  for (const std::string& warning : file.warnings)
    warnings.append(nb::steal(PyUnicode_DecodeFSDefault(warning.c_str())));
  ParticleTable& table = file.table;
  return nb::make_tuple(to_numpy(std::move(table.masses)), to_numpy(std::move(table.positions)),
                        to_numpy(std::move(table.velocities)), to_numpy(std::move(table.softenings)),
                        static_cast<int>(table.format), G, warnings);
}

}  // namespace

void bind_particle_files(nb::module_& m) {
  m.def("read_particles", read_table, "path"_a, "format"_a.none(), "units"_a.none());
}

}  // namespace potentia::python
