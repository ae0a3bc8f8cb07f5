// What the calls for molecular dynamics and for relaxation share.
#pragma once

#include <c/metals.hpp>

#include <potentia/md.hpp>
#include <setup/pressure.hpp>

namespace potentia::c {

/// Run is a Dynamics or a Relaxation.
template <class Run, class Options>
struct DriverHandle : Resource {
  MetalSettings metal;
  Options options;
  std::optional<Run> run;
  Index count = 0;  ///< Of the run's atoms.
  Staging staging;

  /// `potential` is a handle for EAM or MEAM.
  DriverHandle(const void* potential, Options given)
      : metal(object_of<MetalCalculator>(potential).settings), options(std::move(given)) {
    options.skin = metal.skin;
    options.precision = metal.precision;
  }

  Run& started() {
    if (!run) fail("the run has no atoms; start it first");
    return *run;
  }

  Structure structure_of(Index atoms, const int* types, const double* positions, const int* fixed, const double* cell,
                         const int* periodic) const {
    Structure start;
    start.cell = cell_of(cell, periodic);
    start.type_names = metal.elements;
    start.types = values_on_host<int>("types", types, atoms);
    start.positions = values_on_host<Vec3>("positions", positions, atoms);
    for (const auto& flags : values_on_host<std::array<int, 3>>("fixed", fixed, fixed != nullptr ? atoms : 0))
      start.fixed.push_back({flags[0] != 0, flags[1] != 0, flags[2] != 0});
    return start;
  }

  void give_state(Arguments& a, double* positions, double* velocities, double* cell) {
    Run& now = started();
    AtomOutputs<Exec> outputs;
    if (positions != nullptr) outputs.positions = a.out("positions", positions, count, 3);
    if (velocities != nullptr) outputs.velocities = a.out("velocities", velocities, count, 3);
    now.copy_state(queue(), outputs);
    if (cell != nullptr) std::memcpy(cell, now.cell().vectors.data(), sizeof(Mat3));
  }

  void give_results(Arguments& a, double* forces, double* energies, double* virials) {
    Run& now = started();
    now.copy_results(queue(), runtime::Calculator::outputs(a, count, false, forces, energies, virials));
  }

  void give_status(std::int64_t* list_builds, std::int64_t* atom_past_table) {
    give(started().list_builds(), list_builds);
    give(started().status().atom_past_table.value_or(-1), atom_past_table);
  }
};

/// The setup layer's word for a POTENTIA_CELL_ constant.
inline std::string freedom_word(int freedom) {
  if (freedom < POTENTIA_CELL_FIXED || freedom > POTENTIA_CELL_FULL)
    fail("the cell's freedom is ", freedom, ", expected a POTENTIA_CELL_ constant");
  return setup::cell_freedoms.name_of(static_cast<CellFreedom>(freedom));
}

/// Three equal values with none held are one pressure, which also suits a cell with open axes.
inline std::optional<setup::Pressure> pressure_of(const double* pressure, const int* held) {
  if (pressure == nullptr && held == nullptr) return {};
  setup::ThreePressures along;
  for (int c = 0; c < 3; ++c)
    if (held == nullptr || held[c] == 0) along[c] = pressure != nullptr ? pressure[c] : 0;
  const std::optional<double> first = along[0];
  return first && first == along[1] && first == along[2] ? setup::Pressure(*first) : along;
}

}  // namespace potentia::c
