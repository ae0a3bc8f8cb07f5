// The C++ front to this layer: the readers of potentia/io.hpp.
#include <potentia/core/fingerprint.hpp>
#include <potentia/io/meam_files.hpp>
#include <setup/metal.hpp>
#include <setup/particles.hpp>

#include <cstdio>

namespace potentia {
namespace {

/// Masses by element stay right when the caller adds, removes or changes atoms.
void keep_masses_by_element(Structure& structure) {
  std::map<std::string, double> masses;
  for (std::size_t i = 0; i < structure.masses.size(); ++i) {
    const std::string& name = structure.type_names[structure.types[i]];
    if (name.empty() || masses.try_emplace(name, structure.masses[i]).first->second != structure.masses[i]) return;
  }
  structure.element_masses = masses;
  structure.masses = {};
}

}  // namespace

setup::Front setup::library_front(const WarningHandler& warn) {
  const auto wording = [](std::string_view name, std::string_view value) {
    return detail::concatenate("the option ", name, value.empty() ? "" : " = ", value);
  };
  const auto to_standard_error = [](const std::string& warning) {
    std::fprintf(stderr, "potentia: warning: %s\n", warning.c_str());
  };
  return {wording, warn ? warn : to_standard_error};
}

Structure read_structure(const std::string& path, const StructureOptions& options, const WarningHandler& warn) {
  using namespace setup;
  const Front front = library_front(warn);
  const Purpose any_purpose{Purpose::dynamics};
  StructureFile file =
      detail::io::parse_structure(detail::io::read_structure_text(path, options, front), options, front);
  settle_geometry(file, options, front);
  settle_types(file, options, {}, front);
  settle_motion(file, options, any_purpose, front);
  settle_masses(file, {}, {}, any_purpose, front);
  warn_of_file(file, front);
  keep_masses_by_element(file.structure);
  // The caller may change the atoms, and a run from those must not have the stored run's noise.
  Structure& s = file.structure;
  if (s.continuation && !s.continuation->fingerprint && s.momenta.empty())
    s.continuation->fingerprint = detail::signatures_of(s).fingerprint();
  return std::move(file.structure);
}

EamPotential read_eam(const std::vector<std::string>& paths, std::optional<EamStyle> style,
                      const std::vector<std::string>& in_use, const WarningHandler& warn) {
  setup::PotentialInput input{paths, {}, {}, "read_meam"};
  if (style) input.style = static_cast<setup::PotentialStyle>(*style);
  return std::get<EamPotential>(setup::PotentialFiles(input, setup::library_front(warn)).potential(in_use));
}

MeamPotential read_meam(const std::string& library, const std::optional<std::string>& parameters,
                        const std::vector<std::string>& elements, const WarningHandler& warn) {
  using namespace detail::io;
  TextFile first(library);
  std::optional<TextFile> second;
  if (parameters) second.emplace(*parameters);
  Warnings warnings;
  MeamPotential potential = parse_meam(first, second ? &*second : nullptr, elements, warnings);
  setup::library_front(warn).warn_of(warnings);
  return potential;
}

void add_zbl(EamPotential& potential, double inner, double outer, const std::vector<std::string>& in_use) {
  setup::settle_zbl(potential, {inner, outer}, in_use, setup::library_front({}));
}

ParticleTable read_particles(const std::string& path, std::optional<ParticleFormat> format, const WarningHandler& warn,
                             const ParticleOptions& options) {
  const setup::Front front = setup::library_front(warn);
  detail::io::particles::TableFile file = detail::io::particles::read_table_file(path, format, options, front);
  if (!file.offsets_warning.empty()) front.warn(file.offsets_warning);
  // The caller chooses G, and sees which units are absent.
  if (const std::string doubt = setup::apply_unit_labels(file, {}, front); !doubt.empty())
    front.warn(detail::concatenate(path, ": ", doubt, ", so the table has no unit for it"));
  if (const double softening = options.softening.value_or(setup::recorded_softening(file, file.table.units));
      softening > 0)
    file.table.softenings.assign(file.table.masses.size(), softening);
  return std::move(file.table);
}

}  // namespace potentia
