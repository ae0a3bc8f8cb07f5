// The reader of particle tables.
#include <python/binding.hpp>

#include <setup/particles.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;
using MaybeName = std::optional<std::string>;

nb::tuple read_table(const nb::bytes& path, const MaybeName& format, const MaybeName& units, std::optional<double> G,
                     const std::string& columns, bool all_rows, std::optional<double> softening) {
  const std::string name(path.c_str(), path.size());
  const setup::GravityInput input{
      setup::particle_formats.if_given(format), {columns, all_rows, softening}, setup::unit_systems.if_given(units), G};
  setup::ParticleSystem system;
  {
    const nb::gil_scoped_release released;
    system = setup::load_particles(name, input, front);
  }
  ParticleTable& table = system.table;
  nb::list names;
  for (const std::string& column : table.columns) names.append(nb::steal(PyUnicode_DecodeFSDefault(column.c_str())));
  return nb::make_tuple(to_numpy(std::move(table.masses)), to_numpy(std::move(table.positions)),
                        to_numpy(std::move(table.velocities)), to_numpy(std::move(table.softenings)),
                        setup::particle_formats.name_of(table.format), system.G, names, system.softening,
                        system.kernel.value_or("plummer"), system.time);
}

}  // namespace

void bind_particle_files(nb::module_& m) {
  m.def("read_particles", read_table, "path"_a, "format"_a.none(), "units"_a.none(), "G"_a.none(), "columns"_a,
        "all_rows"_a, "softening"_a.none());
}

}  // namespace potentia::python
