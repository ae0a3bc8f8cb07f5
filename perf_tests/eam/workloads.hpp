// The metals that the EAM, NPT and relaxation rows work on.
#pragma once

#include <potentia/io.hpp>
#include <potentia/md.hpp>
#include <support/reference.hpp>

#include <filesystem>
#include <random>

#include "harness.hpp"

namespace potentia::bench::metals {

inline constexpr auto full = EamPrecision::double_precision;
inline constexpr auto mixed = EamPrecision::mixed;
inline constexpr double lattice_constant = 3.615;

enum class System { copper, alloy, liquid, triclinic, copper_nickel, nickel_adp };

struct Workload {
  EamPotential potential;
  Structure structure;
  DynamicsOptions options;
};

/// LAMMPS's copper benchmark or a variant of it. Without the potential file the row is skipped.
inline std::optional<Workload> make_workload(benchmark::State& state, int cells, EamPrecision precision,
                                             System system) {
  const bool is_adp = system == System::nickel_adp;
  const char* lammps_potentials = std::getenv("LAMMPS_POTENTIALS");
  const std::string path =
      is_adp
          ? std::string(lammps_potentials != nullptr ? lammps_potentials : "/usr/share/lammps/potentials") + "/Ni.adp"
          : reference_folder() + "/eam/potentials/" +
                (system == System::copper_nickel ? "CuNi.eam.alloy" : "Cu_u3.eam");
  if (!std::filesystem::exists(path)) {
    state.SkipWithError(("needs " + path + (is_adp ? "; set LAMMPS_POTENTIALS" : "; set POTENTIA_REFERENCE")).c_str());
    return {};
  }
  Workload w{read_eam({path}, std::nullopt), fcc(cells, lattice_constant), {0.005, 1, precision, 1600}};

  if (is_adp) {
    w.structure = fcc(cells, 3.52, {"Ni"});
  } else if (system == System::copper_nickel) {
    w.structure = fcc(cells, lattice_constant, {"Cu", "Ni"});
  } else if (system == System::alloy) {
    TightBinding model;
    model.fade_start = 4.2, model.cutoff = w.potential.cutoff;
    w.structure = fcc(cells, lattice_constant, {"Cu", "Ni", "Fe"});
    w.potential = model.tabulate(w.structure.type_names, 2000);
  } else if (system == System::triclinic) {
    // The same crystal, in a cell that is sheared by whole lattice vectors.
    const int shear = cells / 3;
    Mat3& cell = w.structure.cell.vectors;
    cell[1][0] = cell[2][0] = cell[2][1] = shear * lattice_constant;
  } else if (system == System::liquid) {
    w.structure = fcc(cells, 3.75);
    Dynamics<Exec> melt(Exec(), w.potential, w.structure, {0.004, 1, mixed, 8000, Langevin{4000, 0.1}});
    melt.advance(Exec(), 300);
    w.structure = melt.state(Exec());
    std::shuffle(w.structure.positions.begin(), w.structure.positions.end(), std::mt19937_64(1));
  }
  return w;
}

struct TimedSteps {
  double seconds = 0;  ///< Of one step.
  Thermo end{};
};

/// Reports the mean of 200 steps, with thermo every 100.
inline TimedSteps time_steps(benchmark::State& state, const Structure& structure, Dynamics<Exec>& run) {
  const auto builds = run.list_builds();
  TimedSteps timed;
  while (state.KeepRunning()) {
    const double seconds = seconds_for([&] {
      for (int i = 0; i < 2; ++i) timed.end = run.advance(Exec(), 100);
    });
    state.SetIterationTime(timed.seconds = seconds / 200);
  }
  state.counters["M atom-steps/s"] = 1e-6 * static_cast<double>(structure.positions.size()) / timed.seconds;
  state.counters["builds"] = static_cast<double>(run.list_builds() - builds);
  return timed;
}

}  // namespace potentia::bench::metals
