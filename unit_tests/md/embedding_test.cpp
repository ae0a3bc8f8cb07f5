// The drivers on the caller's Views, and with the caller's forces.
#include <potentia/core/buffer.hpp>
#include <potentia/md/units.hpp>
#include <potentia/relax.hpp>

#include "md/own_fields.hpp"
#include "md/structures.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(EmbeddedDrivers);

const EamPotential& two_metals() {
  static const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"}, 500);
  return potential;
}

Structure without_atoms(Structure s) {
  s.positions.clear(), s.velocities.clear(), s.types.clear();
  return s;
}

/// A moving alloy of 31 atoms.
Structure moving_alloy() {
  Structure s = alloy_with_vacancy(2, 0.05);
  const Values speeds = random_values(3 * s.types.size(), 5);
  for (std::size_t i = 0; i < speeds.size(); i += 3) s.velocities.push_back({speeds[i], speeds[i + 1], speeds[i + 2]});
  s.element_masses = {{"Cu", 63}, {"Ni", 58}};
  return s;
}

/// The same with an isotope and fixed atoms, so that the kinds are not the types.
Structure alloy_of_many_kinds() {
  Structure s = moving_alloy();
  s.types[0] = s.types[1] = s.types[2] = 0, s.types[3] = 1;
  for (const int type : s.types) s.masses.push_back(type == 0 ? 63 : 60);
  s.masses[0] = 65;
  s.fixed.resize(s.types.size());
  s.fixed[1] = {true, false, true};
  return s;
}

template <class Exec>
auto in_columns(const std::vector<Vec3>& rows) {
  Values columns(3 * rows.size());
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = rows[i % rows.size()][i / rows.size()];
  return upload<Exec>(columns.data(), 3, rows.size());
}

Values all_of(const ForceResults& r) {
  Values all = flat(r.forces);
  for (const Values& more : {r.energies, flat(r.virials), flat(std::vector{r.totals.virial}), Values{r.totals.energy}})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

/// By a plain loop over the images.
template <class Law>
ForceResults pair_sums(const Structure& s, const Law& law) {
  const std::size_t n = s.types.size();
  ForceResults r{{}, {}, std::vector<Vec3>(n), Values(n), std::vector<std::array<double, 6>>(n)};
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < n; ++j)
      for (int image = 0; image < 343; ++image) {
        const int cells[3] = {image % 7 - 3, image / 7 % 7 - 3, image / 49 - 3};
        Vec3 d{};
        for (int v = 0; v < 3; ++v)
          d[v] = s.positions[j][v] - s.positions[i][v] + detail::Matrix(s.cell.vectors).combine(cells, v);
        const double length = detail::norm(d);
        if (length == 0 || length >= law.cutoff) continue;
        const double pull = law.slope(length, s.types[i] + s.types[j]) / length;
        const double products[6] = {d[0] * d[0], d[1] * d[1], d[2] * d[2], d[0] * d[1], d[0] * d[2], d[1] * d[2]};
        for (int v = 0; v < 3; ++v) r.forces[i][v] += pull * d[v];
        for (int k = 0; k < 6; ++k)
          r.virials[i][k] -= pull * products[k] / 2, r.totals.virial[k] -= pull * products[k] / 2;
        const double half = law.energy(length, s.types[i] + s.types[j]) / 2;
        r.energies[i] += half, r.totals.energy += half;
      }
  return r;
}

TYPED_TEST(EmbeddedDrivers, AStartInViewsEqualsOneInAStructure) {
  const TypeParam exec;
  for (const Structure& s : {moving_alloy(), alloy_of_many_kinds()})
    for (const std::optional<double> drawn : {std::optional<double>(), std::optional(500.)}) {
      const DynamicsOptions options{0.002, 1, ForcePrecision::double_precision, drawn, Langevin{300}, 7};
      const auto x = in_columns<TypeParam>(s.positions);
      const auto v = upload<TypeParam>(s.velocities);
      const auto types = upload<TypeParam>(s.types);
      Dynamics<TypeParam> plain(exec, two_metals(), s, options);
      Dynamics<TypeParam> run(exec, two_metals(), {transposed(x), v, types}, without_atoms(s), options);
      EXPECT_EQ(run.advance(exec, 4).temp, plain.advance(exec, 4).temp);
      const Structure end = plain.state(exec);
      EXPECT_EQ(motion_of(run.state(exec)), motion_of(end));
      EXPECT_EQ(run.state(exec).types, s.types);

      const auto types_out = allocate<TypeParam, int>(s.types.size());
      run.copy_state(exec, {transposed(x), v, types_out});
      EXPECT_EQ(download(x), download(in_columns<TypeParam>(end.positions)));
      EXPECT_EQ(download(v), flat(end.velocities));
      EXPECT_EQ(download(types_out), s.types);

      // With the state's continuation, the noise goes on.
      Dynamics<TypeParam> next(exec, two_metals(), {transposed(x), v, types}, without_atoms(end),
                               {0.002, 1, ForcePrecision::double_precision, {}, Langevin{300}, 7});
      EXPECT_NEAR(next.advance(exec, 3).ke, plain.advance(exec, 3).ke, 1e-10);
    }
}

TYPED_TEST(EmbeddedDrivers, ResultsGoIntoViews) {
  const TypeParam exec;
  Dynamics<TypeParam> run(exec, two_metals(), moving_alloy(), {0.002, 1, {}, {}, Langevin{300}});
  const Thermo row = run.advance(exec, 2);
  const auto forces = poisoned<TypeParam>(31, 3), virials = poisoned<TypeParam>(31, 6);
  const auto energies = poisoned<TypeParam>(31);
  const auto rounded = upload_as<TypeParam, float>(Values(93, 1), 31, 3);
  EXPECT_EQ(run.copy_results(exec, {rounded, {}, {}, true}).energy, row.pe);
  run.copy_results(exec, {forces, energies, virials});
  const ForceResults expected = run.results(exec);
  EXPECT_EQ(download(forces), flat(expected.forces));
  EXPECT_EQ(download(energies), expected.energies);
  EXPECT_EQ(download(virials), flat(expected.virials));
  EXPECT_NEAR(reals_of(rounded)[4], 1 + expected.forces[1][1], 1e-6);

  run.copy_stresses(exec, virials);
  Values stress(6);
  const Values parts = download(virials);
  for (std::size_t i = 0; i < parts.size(); ++i) stress[i % 6] += parts[i] / row.volume;
  EXPECT_TRUE(within(stress, {row.stress.begin(), row.stress.end()}, 1e-7));
}

TYPED_TEST(EmbeddedDrivers, ChangedAtomsGoOnLikeANewRun) {
  const TypeParam exec;
  const MeamPotential meam = made_up_meam({"Cu", "Ni"});
  for (const ForcesRef<TypeParam>& forces : {ForcesRef<TypeParam>(two_metals()), ForcesRef<TypeParam>(meam)}) {
    Structure s = alloy_of_many_kinds();
    Dynamics<TypeParam> run(exec, forces, s, {0.002});
    run.advance(exec, 2);
    const std::vector<int> first_types = s.types;
    s.positions[5] = fcc(2, 3.7).positions.back();                // into the vacancy
    s.positions[1][0] += 0.1;                                     // though it is fixed
    s.types[0] = s.types[1] = 1, s.masses[0] = s.masses[1] = 60;  // as all nickel has
    s.types[3] = 0, s.masses[3] = 63;                             // the element's, since copper has isotopes
    run.set_atoms(exec, {upload<TypeParam>(s.positions), upload<TypeParam>(s.velocities), upload<TypeParam>(s.types)});
    EXPECT_EQ(run.state(exec).types, s.types);
    EXPECT_EQ(run.state(exec).masses, s.masses);
    Dynamics<TypeParam> fresh(exec, forces, s, {0.002});
    EXPECT_NEAR(run.advance(exec, 3).temp, fresh.advance(exec, 3).temp, 1e-8);
    EXPECT_TRUE(within(motion_of(run.state(exec)), motion_of(fresh.state(exec)), 1e-10));

    run.set_atoms(exec, {{}, {}, upload<TypeParam>(first_types)});
    const Structure back = run.state(exec);
    EXPECT_EQ(back.masses, alloy_of_many_kinds().masses);
    EXPECT_NEAR(run.advance(exec, 0).ke, Dynamics<TypeParam>(exec, forces, back, {0.002}).advance(exec, 0).ke, 1e-12);
  }
}

TYPED_TEST(EmbeddedDrivers, BadAtomsAreRefusedAndTheRunGoesOn) {
  const TypeParam exec;
  const Structure s = moving_alloy();
  Dynamics<TypeParam> run(exec, two_metals(), s, {}), untouched(exec, two_metals(), s, {});
  const auto with_atom_4_at = [&](const Vec3& place) {
    std::vector<Vec3> x = s.positions;
    x[4] = place;
    return upload<TypeParam>(x);
  };
  const auto refused = [&](const AtomViews<TypeParam>& atoms, const char* cause) {
    return refuses([&] { run.set_atoms(exec, atoms); }, cause);
  };
  const auto short_rows = allocate<TypeParam, double>(30, 3);
  EXPECT_TRUE(refused({short_rows}, "Dynamics::set_atoms: positions has extents (30, 3), expected (31, 3)"));
  EXPECT_TRUE(refused({with_atom_4_at({0, NAN, 0})}, "the position of atom 4 is not finite"));
  EXPECT_TRUE(refused({{}, with_atom_4_at({INFINITY, 0, 0})}, "the velocity of atom 4 is not finite"));
  EXPECT_TRUE(refused({{}, {}, upload<TypeParam>(std::vector<int>(31, 2))}, "the type of atom 0 is out of range"));
  EXPECT_TRUE(refused({with_atom_4_at(s.positions[9]), with_atom_4_at({})}, "at the same place"));
  EXPECT_TRUE(refused({with_atom_4_at({1e300, 0, 0})}, "atom 4"));
  EXPECT_TRUE(refuses([&] { run.copy_state(exec, {{}, short_rows}); }, "velocities has extents"));
  EXPECT_TRUE(refuses([&] { run.copy_results(exec, {short_rows}); }, "forces has extents"));
  EXPECT_TRUE(
      refuses([&] { Dynamics<TypeParam>(exec, two_metals(), {short_rows}, without_atoms(s), {}); }, "no types"));
  EXPECT_NEAR(run.advance(exec, 2).ke, untouched.advance(exec, 2).ke, 1e-12);
}

/// Adds no force, but shows each call's atoms to a test.
template <class Exec>
struct Onlooker : ForceField<Exec> {
  std::function<void(const FieldAtoms<Exec>&)> look;

  bool conserves_momentum() const override { return true; }
  void compute(const Exec& /*exec*/, const FieldAtoms<Exec>& atoms, const FieldSums<Exec>& /*sums*/) override {
    look(atoms);
  }
};

// The potential has then seen those atoms already, and found them past its table or at one place.
TYPED_TEST(EmbeddedDrivers, AtomsThatAFieldRefusesLeaveNoTrace) {
  const TypeParam exec;
  EamPotential potential = two_metals();
  potential.rho_max = 30;
  const Structure s = moving_alloy();
  Onlooker<TypeParam> field;
  field.look = [&](const FieldAtoms<TypeParam>& atoms) {
    const Values x = detail::to_host(exec, atoms.positions);
    if (std::hypot(x[0] - x[3], x[1] - x[4], x[2] - x[5]) < 1) detail::fail("too close for me");
  };
  Dynamics<TypeParam> run(exec, potential, s, {});
  run.add_force(field);
  for (const double gap : {0.5, 0.0}) {
    std::vector<Vec3> x = s.positions;
    x[1] = {x[0][0] + gap, x[0][1], x[0][2]};
    EXPECT_TRUE(refuses([&] { run.set_atoms(exec, {upload<TypeParam>(x)}); }, "too close for me"));
    EXPECT_FALSE(run.status().atom_past_table);
  }
  // An exception of the field's own reaches the caller as it is.
  field.look = [&](const FieldAtoms<TypeParam>& atoms) {
    if (detail::to_host(exec, atoms.types) != s.types) throw std::domain_error("other types");
  };
  EXPECT_THROW(run.set_atoms(exec, {{}, {}, upload<TypeParam>(std::vector<int>(31))}), std::domain_error);
  EXPECT_NEAR(run.advance(exec, 2).ke, Dynamics<TypeParam>(exec, potential, s, {}).advance(exec, 2).ke, 1e-12);
}

// Few atoms may be much work for a field, such as one that calls the plane waves.
TYPED_TEST(EmbeddedDrivers, AFieldHasAllThreadsHoweverFewTheAtoms) {
  Onlooker<TypeParam> field;
  std::vector<detail::HostThreads> seen;
  field.look = [&](const FieldAtoms<TypeParam>& /*atoms*/) { seen.push_back(detail::host_threads); };
  const Dynamics<TypeParam> run(TypeParam(), field, moving_alloy(), {});
  EXPECT_EQ(seen, std::vector{detail::HostThreads::all});
}

TYPED_TEST(EmbeddedDrivers, AFieldWithoutACutoffHasNoNeighbours) {
  const TypeParam exec;
  LennardJones<TypeParam> switched_off, pairs;
  switched_off.law.cutoff = 0;
  Dynamics<TypeParam> run(exec, switched_off, moving_alloy(), {});
  EXPECT_EQ(run.advance(exec, 0).pe, 0);
  run.add_force(pairs);
  EXPECT_NEAR(run.advance(exec, 0).pe, pair_sums(moving_alloy(), pairs.law).totals.energy, 1e-10);
}

TYPED_TEST(EmbeddedDrivers, AFieldWalksAllNeighboursAndImages) {
  const TypeParam exec;
  const Mat3 shear{{{1, 0, 0}, {0.3, 1, 0}, {-0.1, 0.2, 1}}};
  Structure thin = strained(fcc(1, 3.7, {"Cu", "Ni"}), shear), thick = strained(alloy_of_many_kinds(), shear);
  thin.element_masses = thick.element_masses;
  thick.positions[7] = detail::combine({1, 1, -1}, {thick.positions[7], thick.cell.vectors[0], thick.cell.vectors[2]});
  for (const Structure& s : {thin, thick}) {
    LennardJones<TypeParam> field;
    Dynamics<TypeParam> alone(exec, field, s, {}), beside(exec, two_metals(), s, {});
    EXPECT_TRUE(within(all_of(alone.results(exec)), all_of(pair_sums(s, field.law)), 1e-10));

    field.law.cutoff = 7;
    Values sum = all_of(beside.results(exec));
    const Values potential = sum, pairs = all_of(pair_sums(s, field.law));
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += pairs[i];
    beside.add_force(field);
    EXPECT_NEAR(alone.advance(exec, 0).pe, pairs.back(), 1e-10);
    EXPECT_NEAR(beside.advance(exec, 0).pe, sum.back(), 1e-10);
    EXPECT_TRUE(within(all_of(beside.results(exec)), sum, 1e-10));
    beside.remove_force(field);
    EXPECT_TRUE(within(all_of(beside.results(exec)), potential, 1e-10));
  }
}

TYPED_TEST(EmbeddedDrivers, OwnForcesConserveEnergy) {
  const TypeParam exec;
  LennardJones<TypeParam> pairs;
  Push<TypeParam> push;
  push.force = 0.2;
  Dynamics<TypeParam> run(exec, pairs, moving_alloy(), {0.001, 0.3, {}, 1500});
  const auto freedoms = [](const Thermo& row) { return 2 * row.ke / (detail::md::boltzmann * row.temp); };
  EXPECT_NEAR(freedoms(run.advance(exec, 1)), 90, 1e-9);
  run.add_force(push);
  const Thermo start = run.advance(exec, 0), end = run.advance(exec, 100);
  EXPECT_NEAR(end.pe + end.ke, start.pe + start.ke, 31 * 1e-4);
  EXPECT_GT(std::abs(end.ke - start.ke), 0.3);
  EXPECT_NEAR(freedoms(end), 93, 1e-9);
  EXPECT_GT(run.list_builds(), 2);
}

// Velocity Verlet gives the exact velocity under a force that is linear in time.
TYPED_TEST(EmbeddedDrivers, AForceMayDependOnTimeAndChangeBetweenCalls) {
  const TypeParam exec;
  Structure one{{}, {"X"}, {0}, {{0, 0, 0}}, {}, {}};
  Push<TypeParam> push;
  EXPECT_TRUE(refuses([&] { Dynamics<TypeParam>(exec, push, one, {}); }, "the type 'X' has no mass"));
  one.element_masses["X"] = 20, one.time = 3;
  push.force = 0.5, push.rate = 2;
  Dynamics<TypeParam> run(exec, push, one, {0.01});
  const auto momentum = [&] { return run.state(exec).velocities[0][0] * 20 * detail::md::ev_per_mass_speed2; };
  run.advance(exec, 10);
  const double gained = 0.5 * 0.1 + 3.1 * 3.1 - 3 * 3;
  EXPECT_NEAR(momentum(), gained, 1e-12);

  push.force = NAN;
  EXPECT_TRUE(refuses([&] { run.advance(exec, 1); }, "gave atom 0 a force, energy or virial that is not finite"));
  EXPECT_TRUE(refuses([&] { run.add_force(push); }, "acts already"));
  push.force = -4, push.rate = 0;
  run.advance(exec, 10);
  EXPECT_NEAR(momentum(), gained - 4 * 0.1, 1e-12);
}

TYPED_TEST(EmbeddedDrivers, AHugeForceThatIsWithdrawnLeavesThePotentialsIntact) {
  const TypeParam exec;
  Push<TypeParam> push;
  Dynamics<TypeParam> run(exec, two_metals(), moving_alloy(), {});
  const auto forces_with = [&](double force) {
    const auto forces = allocate<TypeParam, double>(31, 3);
    push.force = force;
    run.copy_results(exec, {forces});
    return download(forces);
  };
  const Values before = forces_with(0);
  run.add_force(push);
  EXPECT_EQ(forces_with(1e20)[0], 1e20);
  EXPECT_EQ(forces_with(0), before);
}

TYPED_TEST(EmbeddedDrivers, TheCentreOfMassIsHeldAgainstAForceFromOutside) {
  const TypeParam exec;
  Trap<TypeParam> trap;
  trap.stiffness = 0.3;
  DynamicsOptions options{0.004};
  options.zero_momentum = true;
  Structure cluster = moving_alloy();
  cluster.cell = {};
  Dynamics<TypeParam> at_once(exec, trap, cluster, options), singly(exec, trap, cluster, options);
  const Thermo start = at_once.advance(exec, 0), end = at_once.advance(exec, 20);
  for (int step = 0; step < 20; ++step) singly.advance(exec, 1);
  EXPECT_TRUE(within(motion_of(at_once.state(exec)), motion_of(singly.state(exec)), 1e-10));
  EXPECT_NEAR(end.pe + end.ke, start.pe + start.ke, 1e-3 * (end.ke - start.ke));
  EXPECT_NEAR(2 * end.ke / (detail::md::boltzmann * end.temp), 90, 1e-9);
}

// At 0 K the cell settles where the pairs' virial balances the pressure.
TYPED_TEST(EmbeddedDrivers, TheBarostatFeelsAFieldsVirial) {
  const TypeParam exec;
  LennardJones<TypeParam> pairs;
  Structure crystal = fcc(1, 3.7);
  crystal.element_masses["Cu"] = 63;
  Dynamics<TypeParam> run(exec, pairs, crystal,
                          {0.004, 1, {}, {}, Langevin{0}, 1, Barostat{2e4, CellFreedom::iso, 0.02}});
  const Thermo end = run.advance(exec, 100);
  EXPECT_NEAR(end.press, 2e4, 1);
  EXPECT_NEAR(pair_sums(run.state(exec), pairs.law).totals.virial[0] / end.volume * detail::md::bar_per_ev_density, 2e4,
              1);
}

TYPED_TEST(EmbeddedDrivers, ARelaxationOfChangedAtomsEqualsANewOne) {
  const TypeParam exec;
  Structure s = alloy_of_many_kinds();
  const RelaxOptions options{1e-7, CellFreedom::iso};
  const auto x = upload<TypeParam>(s.positions);
  Relaxation<TypeParam> plain(exec, two_metals(), s, options);
  Relaxation<TypeParam> run(exec, two_metals(), {x, {}, upload<TypeParam>(s.types)}, without_atoms(s), options);
  EXPECT_EQ(run.advance(exec, 6).energy, plain.advance(exec, 6).energy);
  run.copy_state(exec, {x});
  s = plain.state(exec);
  EXPECT_EQ(download(x), flat(s.positions));
  EXPECT_TRUE(refuses([&] { run.set_atoms(exec, {x, x}); }, "a relaxation has no velocities"));

  s.positions[5] = detail::scaled(fcc(2, 3.7).positions.back(), s.cell.vectors[0][0] / 7.4);
  s.types[2] = 1, s.masses[2] = 60;
  run.set_atoms(exec, {upload<TypeParam>(s.positions), {}, upload<TypeParam>(s.types)});
  Relaxation<TypeParam> fresh(exec, two_metals(), s, options);
  EXPECT_NEAR(run.advance(exec, 5).energy, fresh.advance(exec, 5).energy, 1e-7);
  EXPECT_TRUE(within(motion_of(without_atoms(run.state(exec))), motion_of(without_atoms(fresh.state(exec))), 1e-7));
  EXPECT_EQ(run.state(exec).masses, s.masses);
}

TYPED_TEST(EmbeddedDrivers, ARelaxationKeepsAMassForEachAtomThatCameWithOne) {
  const TypeParam exec;
  Structure one{{}, {"X", "Y", "Z"}, {0}, {{0, 0, 0}}, {}, {}};
  Push<TypeParam> push;
  const auto masses_as = [&](int type) {
    Relaxation<TypeParam> run(exec, push, one, {});
    run.set_atoms(exec, {{}, {}, upload<TypeParam>(std::vector<int>{type})});
    return run.state(exec).masses;
  };
  EXPECT_EQ(masses_as(1), Values());
  one.masses = {20}, one.element_masses["Z"] = 30;
  EXPECT_EQ(masses_as(2), Values{30});
  EXPECT_TRUE(refuses([&] { masses_as(1); }, "the type of atom 0 has no mass"));
}

// A dimer, whose first atom is fixed, stretches until the pair's force balances the push.
TYPED_TEST(EmbeddedDrivers, ARelaxationFollowsAChangingForce) {
  const TypeParam exec;
  Structure dimer{{}, {"X"}, {0, 0}, {{0, 0, 0}, {2.8, 0, 0}}, {}, {}};
  dimer.fixed = {{true, true, true}, {}};
  LennardJones<TypeParam> pairs;
  Push<TypeParam> push;
  Relaxation<TypeParam> run(exec, pairs, dimer, {1e-9}), singly(exec, pairs, dimer, {1e-9});
  const RelaxReport free = run.converge(exec);
  EXPECT_NEAR(run.state(exec).positions[1][0], std::pow(2, 1. / 6) * pairs.law.sigma, 1e-8);
  // A field that has not changed leaves the history alone.
  for (Index step = 0; step < free.steps; ++step) singly.advance(exec, 1);
  EXPECT_EQ(singly.state(exec).positions, run.state(exec).positions);

  run.add_force(push);
  for (const double force : {0.1, -0.5}) {
    push.force = force;
    run.results(exec);
    const double energy = run.converge(exec).energy, length = run.state(exec).positions[1][0];
    EXPECT_NEAR(pairs.law.slope(length, 0), force, 1e-9);
    EXPECT_NEAR(energy, pairs.law.energy(length, 0) - force * length, 1e-12);
  }
}

}  // namespace
}  // namespace potentia::test
