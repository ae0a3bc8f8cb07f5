// The checks against pw.x's reference cases, for one process or several.
//
// A Division says which classes to test, how to make them, and which G-vectors this process holds.
#pragma once

#include <potentia/augmentation.hpp>

#include "testing.hpp"

namespace potentia::test {

template <class Space>
struct Undivided {
  using Exec = Space;
  using Projectors = potentia::Projectors<Exec>;
  using Augmentation = potentia::Augmentation<Exec>;
  using AtomicFields = potentia::AtomicFields<Exec>;

  template <class Class, class... Arguments>
  static Class make(const Arguments&... arguments) {
    return Class(Exec(), arguments...);
  }
  static Projectors& local(Projectors& projectors) { return projectors; }
  /// This process's G-vectors of each row, where a G-vector has `width` numbers.
  static Values share(const Values& values, std::size_t /*rows*/, std::size_t /*width*/) { return values; }
};

template <class Division>
struct PlaneWaveCase {
  using Exec = typename Division::Exec;
  using Complex = Kokkos::complex<double>;
  const Case& c;
  std::vector<Pseudopotential> species;
  ProjectorAtoms atoms;

  explicit PlaneWaveCase(const Case& given) : c(given), atoms{given.matrix("/cell"), {}, {}} {
    for (const std::string& name : c.words("/upf")) species.push_back(read_upf(pseudopotential_folder() + "/" + name));
  }
  void place_atoms(const std::vector<int>& types) {
    atoms.species = types;
    for (std::size_t a = 0; a < types.size(); ++a)
      atoms.positions.push_back(c.vector("/positions/" + std::to_string(a)));
  }

  auto miller(const std::string& name) const {
    const Values own = Division::share(c.npy(name).values, 1, 3);
    return upload<Exec>(std::vector<int>(own.begin(), own.end()).data(), own.size() / 3, 3);
  }
  /// This process's part of a complex array whose last axis is G.
  Values part_of(const std::string& name) const {
    const Npy all = c.npy(name);
    return Division::share(all.values, all.values.size() / (2 * all.shape.back()), 2);
  }
  auto waves(const std::string& name, std::size_t rows) const {
    const Values own = part_of(name);
    return upload_as<Exec, Complex>(own, rows, own.size() / (2 * rows));
  }
  void expect(const std::string& name, const Values& found, const Values& expected) const {
    const double tolerance = c.number("/tolerances/same_quadrature/" + name);
    EXPECT_TRUE(within(found, expected, tolerance * largest(c.npy(name).values))) << name;
  }
  void expect(const std::string& name, const Values& found) const { expect(name, found, c.npy(name).values); }
};

inline Values flat(const Mat3& matrix) { return flat(std::vector<Vec3>(matrix.begin(), matrix.end())); }

template <class Division>
void check_augmentation_case(const Case& c) {
  using Exec = typename Division::Exec;
  using Complex = Kokkos::complex<double>;
  const Exec exec;
  PlaneWaveCase<Division> given(c);
  const Values types = c.numbers("/species"), occupations = c.numbers("/occupations");
  given.place_atoms({types.begin(), types.end()});
  const std::size_t atoms = types.size(), width = c.npy("density_matrix").shape[1];

  const ProjectorTables<Exec> tables(exec, given.species, c.number("/psi_cutoff"), Quadrature::qe);
  auto projectors = Division::template make<typename Division::Projectors>(tables, given.atoms, c.vector("/k"),
                                                                           given.miller("psi_miller"));
  const auto own_rho = allocate<Exec, double>(atoms, width, width);
  projectors.density_matrix(exec, given.waves("psi", occupations.size()), upload<Exec>(occupations), own_rho);
  given.expect("density_matrix", download(own_rho));

  const auto miller = given.miller("miller");
  const auto rho = upload<Exec>(c.npy("density_matrix").values.data(), atoms, width, width);
  const auto potential = given.waves("potential", 1);
  const auto field = poisoned<Exec, Complex>(miller.extent(0));
  const auto d = poisoned<Exec>(1, atoms, width, width);
  const auto forces = poisoned<Exec>(atoms, 3);
  auto charges = Division::template make<typename Division::Augmentation>(given.species, given.atoms, miller);
  charges.density(exec, rho, field);
  given.expect("rho_aug", reals_of(field), given.part_of("rho_aug"));
  charges.d_matrices(exec, potential, d);
  given.expect("d_matrices", download(d));
  charges.forces(exec, rho, potential, forces);
  given.expect("forces", download(forces));
  given.expect("stress", flat(charges.stress(exec, rho, potential)));

  auto fields = Division::template make<typename Division::AtomicFields>(given.species, given.atoms, miller);
  for (const auto& [name, kind] :
       {std::pair("v_local", AtomicField::local_potential), std::pair("core_density", AtomicField::core_density),
        std::pair("atomic_density", AtomicField::atomic_density)}) {
    fields.values(exec, kind, field);
    given.expect(name, reals_of(field), given.part_of(name));
  }
  fields.forces(exec, AtomicField::local_potential,
                upload_as<Exec, Complex>(given.part_of("density"), miller.extent(0)), forces);
  given.expect("local_forces", download(forces));
}

/// The spin blocks of one atom, from those of all.
inline Values blocks_of(const Values& all, std::size_t atom, std::size_t width, std::size_t rows) {
  Values own;
  for (std::size_t block = 4 * atom; block < 4 * atom + 4; ++block)
    for (std::size_t i = 0; i < rows; ++i)
      for (std::size_t j = 0; j < 2 * rows; ++j) own.push_back(all[2 * (block * width + i) * width + j]);
  return own;
}

template <class Division>
void check_spin_orbit_case(const Case& c, Quadrature quadrature) {
  using Exec = typename Division::Exec;
  using Complex = Kokkos::complex<double>;
  const Exec exec;
  PlaneWaveCase<Division> given(c);
  const bool is_ultrasoft = c.has("s_psi.npy");
  given.place_atoms(is_ultrasoft ? std::vector<int>{0} : std::vector<int>{0, 1});
  // The cases were integrated as Quantum ESPRESSO does, so with its quadrature only the tables' error is left.
  const double tolerance = quadrature == Quadrature::qe ? 1e-8 : is_ultrasoft ? 1e-4 : 1e-6;
  const Values occupations = c.numbers("/occupations");
  const std::size_t atoms = given.atoms.species.size(), rows = 2 * occupations.size();
  const ProjectorTables<Exec> tables(exec, given.species, c.number("/cutoff"), quadrature);
  auto projectors = Division::template make<typename Division::Projectors>(
      tables, given.atoms, c.vector("/k"), given.miller("miller"), ProjectorOptions{1 << 30, false, true});

  auto& local = Division::local(projectors);
  const std::size_t width = local.d_matrices(exec).extent(1);
  const auto blocks = poisoned<Exec, Complex>(4 * atoms, width, width);
  // The cases' Q is the file's. Quantum ESPRESSO's quadrature has its own, which S psi checks below.
  for (const std::string kind : {"d", "q"})
    for (std::size_t a = 0; a < atoms && c.has(kind + "_so_0.npy") && (kind == "d" || quadrature == Quadrature::sirius);
         ++a) {
      const Npy expected = c.npy(kind + "_so_" + std::to_string(a));
      local.spin_blocks(exec, kind == "d" ? local.d_matrices(exec) : local.q_matrices(exec), blocks);
      EXPECT_TRUE(within(blocks_of(reals_of(blocks), a, width, expected.shape[2]), expected.values, 1e-13)) << kind;
    }

  const auto psi = given.waves("psi", rows);
  const auto v_psi = allocate<Exec, Complex>(rows, psi.extent(1)), s_psi = poisoned<Exec, Complex>(rows, psi.extent(1));
  projectors.apply_h_and_s(exec, psi, v_psi, s_psi);
  const auto expect_first_bands = [&](const std::string& name, Values found) {
    const Values expected = given.part_of(name);
    found.resize(expected.size());
    EXPECT_TRUE(within(found, expected, tolerance * largest(c.npy(name).values))) << name;
  };
  expect_first_bands("vnl_psi", reals_of(v_psi));
  if (is_ultrasoft) return expect_first_bands("s_psi", reals_of(s_psi));

  const auto forces = poisoned<Exec>(atoms, 3);
  const auto weights = upload<Exec>(occupations);
  projectors.forces(exec, {psi, weights}, forces);
  EXPECT_TRUE(within(download(forces), c.numbers("/forces"), 1e-7));
  EXPECT_TRUE(within(flat(projectors.stress(exec, {psi, weights})), c.numbers("/stress"), 1e-7));
}

}  // namespace potentia::test
