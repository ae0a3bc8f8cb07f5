// What a host program may count on, as Kokkos Tools sees it: its instance runs every kernel, under a potentia:: label
// and in a potentia:: region; nothing fences globally; and a repeated call allocates nothing.
#include <potentia/augmentation.hpp>
#include <potentia/batch.hpp>
#include <potentia/field.hpp>
#include <potentia/gravity.hpp>
#include <potentia/meam.hpp>
#include <potentia/nbody.hpp>
#include <potentia/radial.hpp>
#include <potentia/relax.hpp>
#include <support/host_list.hpp>

#include <mutex>
#include <set>

#include "gravity/fields.hpp"
#include "grid/problem.hpp"
#include "md/own_fields.hpp"

namespace potentia::test {

struct DoNothing {
  KOKKOS_FUNCTION void operator()(int /*index*/) const {}
};

namespace {

namespace tools = Kokkos::Tools::Experimental;
using Names = std::vector<std::string>;

struct Events {
  int kernels = 0;
  Names elsewhere, unlabelled, outside_calls, fences, allocations;
  Names open_regions;
  std::set<std::string> regions;
};

/// Records while it lives.
class Recorder {
 public:
  template <class Exec>
  explicit Recorder(const Exec& exec) {
    found = {};
    instance = tools::device_id(detail::kokkos_instance(exec));
    listen(on_kernel, on_allocation, on_fence, on_push, on_pop);
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { listen(nullptr, nullptr, nullptr, nullptr, nullptr); }

  static inline Events found;

 private:
  static void listen(Kokkos::Tools::beginFunction kernel, Kokkos::Tools::allocateDataFunction allocation,
                     Kokkos::Tools::beginFenceFunction fence, Kokkos::Tools::pushFunction push,
                     Kokkos::Tools::popFunction pop) {
    tools::set_begin_parallel_for_callback(kernel);
    tools::set_begin_parallel_reduce_callback(kernel);
    tools::set_begin_parallel_scan_callback(kernel);
    tools::set_allocate_data_callback(allocation);
    tools::set_begin_fence_callback(fence);
    tools::set_push_region_callback(push);
    tools::set_pop_region_callback(pop);
  }
  static void on_push(const char* name) {
    found.open_regions.emplace_back(name);
    found.regions.emplace(name);
  }
  static void on_pop() { found.open_regions.pop_back(); }
  /// A public call's region bears the name of its class or function.
  static bool is_in_a_public_call() {
    const std::string outermost = found.open_regions.empty() ? "" : found.open_regions.front(), prefix = "potentia::";
    return outermost == prefix + "add_linear_field" || outermost == prefix + "evaluate" ||
           outermost == prefix + "relax" ||
           (outermost.rfind(prefix, 0) == 0 && std::isupper(outermost[prefix.size()]) != 0);
  }
  static void on_kernel(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
    const std::string name = label;
    ++found.kernels;
    if (device != instance) found.elsewhere.push_back(name);
    if (!is_in_a_public_call()) found.outside_calls.push_back(name);
    // Without a vendor's BLAS, Kokkos Kernels launches the products under its own labels.
    if (name.rfind("potentia::", 0) != 0 && name.rfind("KokkosBlas::", 0) != 0) found.unlabelled.push_back(name);
  }
  static void on_allocation(Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
    static std::mutex recording;  // on OpenMP, all threads report their scratch memory at once
    const std::lock_guard lock(recording);
    if (bytes > 0) found.allocations.emplace_back(label);  // on CUDA, each team launch reports one of no bytes
  }
  static void on_fence(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
    const std::string name = label;
    const bool frees_a_view = name.find("deallocate") != std::string::npos;
    const bool is_for_this_tool = name.rfind("Kokkos::Tools::", 0) == 0;
    if (device != instance && !frees_a_view && !is_for_this_tool) found.fences.push_back(name);
  }

  static inline std::uint32_t instance = 0;
};

/// A stream of its own, where there are streams.
template <class Exec>
Exec own_instance() {
#if !POTENTIA_KOKKOS_3
  if constexpr (!detail::on_host<Exec>) return Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1})[0];
#endif
  return Exec();
}

/// make() builds the objects, and returns the calls to repeat on them. `regions` are some that they must open.
template <class Exec, class Make>
void check_conduct(const Exec& exec, const Names& regions, const Make& make, bool launches = true) {
  Kokkos::fence();
  const Recorder recorder(exec);
  Events& found = Recorder::found;
  auto calls = make();
  calls();
  found.allocations.clear();
  found.kernels = 0;
  calls();
  detail::wait_for(exec);
  EXPECT_EQ(found.kernels > 0, launches);
  EXPECT_EQ(found.elsewhere, Names{});
  EXPECT_EQ(found.unlabelled, Names{});
  EXPECT_EQ(found.outside_calls, Names{});
  EXPECT_EQ(found.open_regions, Names{});
  for (const std::string& region : regions) EXPECT_EQ(found.regions.count("potentia::" + region), 1U) << region;
  EXPECT_EQ(found.fences, Names{});
  EXPECT_EQ(found.allocations, Names{});
}

POTENTIA_SUITE(Conduct);

TYPED_TEST(Conduct, TheRecorderSeesAnotherInstanceAForeignLabelAndAnAllocation) {
  using Space = typename TypeParam::execution_space;
  using Other = std::conditional_t<std::is_same_v<Space, Host>, OneThread,
                                   std::conditional_t<detail::on_host<Space>, Host, Space>>;
  const auto exec = own_instance<TypeParam>();
  const Recorder recorder(exec);
  Kokkos::parallel_for("stray", Kokkos::RangePolicy<Other>(Other(), 0, 1), DoNothing());
  const Kokkos::View<int*, Space> view(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("extra")), 1);
  const bool has_another = !std::is_same_v<Other, Space> || !detail::on_host<TypeParam>;
  EXPECT_EQ(Recorder::found.elsewhere, has_another ? Names{"stray"} : Names{});
  EXPECT_EQ(Recorder::found.unlabelled, Names{"stray"});
  EXPECT_EQ(Recorder::found.outside_calls, Names{"stray"});
  EXPECT_EQ(Recorder::found.allocations.back(), "extra");
}

TYPED_TEST(Conduct, TheRecorderSeesAGlobalFence) {
  if (POTENTIA_KOKKOS_3) GTEST_SKIP() << "Kokkos 3 does not report its fences; .ci/full runs this on later ones";
  const Recorder recorder(own_instance<TypeParam>());
  Kokkos::fence();
  EXPECT_FALSE(Recorder::found.fences.empty());
}

TYPED_TEST(Conduct, ARefusedCallClosesItsRegion) {
  const auto exec = own_instance<TypeParam>();
  const auto mass = allocate<TypeParam, double>(2);
  const auto position = allocate<TypeParam, double>(3, 3);
  const Recorder recorder(exec);
  EXPECT_THROW(Gravity<TypeParam>().energy(exec, {mass, position}), Error);
  EXPECT_EQ(Recorder::found.regions.count("potentia::Gravity::energy"), 1U);
  EXPECT_EQ(Recorder::found.open_regions, Names{});
}

TYPED_TEST(Conduct, Field) {
  const auto exec = own_instance<TypeParam>();
  const auto out = allocate<TypeParam, double>(2, 4, 5, 6), psi = allocate<TypeParam, double>(2, 4, 5, 6);
  const auto part = [](const auto& view) { return Kokkos::subview(view, 1, ALL, ALL, between(0, 3)); };
  check_conduct(exec, {"add_linear_field"}, [&] {
    return [&] {
      add_linear_field(exec, out, psi, {});
      add_linear_field(exec, part(out), part(psi), {});
    };
  });
}

TYPED_TEST(Conduct, Grid) {
  const auto exec = own_instance<TypeParam>();
  const GridProblem p({4, 5, 6}, {true, false, false}, 2, true, true);
  const auto psi = upload_bands<TypeParam>(p.random_bands(2, 1), p.grid.shape);
  const auto x = allocate<TypeParam, GridComplex>(2, 4, 5, 6);
  const auto potential = allocate<TypeParam, double>(4, 5, 6), matrices = allocate<TypeParam, double>(4, 13, 13);
  check_conduct(exec, {"GridHamiltonian::solve", "grid::residual", "grid::iterate"}, [&] {
    GridHamiltonian<TypeParam> h(exec, p.grid);
    h.set_projectors(exec, p.atoms);
    h.set_matrices(exec, matrices, matrices);
    return [&, h = std::move(h)]() mutable {
      h.set_field({1, 0, 0});
      h.set_potential(exec, potential);
      h.set_matrices(exec, matrices, matrices);
      h.apply_h(exec, psi, x);
      h.solve(exec, 0.01, x, psi, {1e-2});
    };
  });
}

TYPED_TEST(Conduct, Gravity) {
  const auto exec = own_instance<TypeParam>();
  const Cluster cluster = plummer(detail::on_host<TypeParam> ? 600 : 5000);
  const auto mass = upload<TypeParam>(cluster.masses), potential = upload<TypeParam>(cluster.masses);
  const auto x = upload<TypeParam>(cluster.positions), v = upload<TypeParam>(cluster.velocities);
  const auto jerk = allocate<TypeParam, double>(mass.size(), 3), few = allocate<TypeParam, double>(2, 3);
  const auto indices = upload<TypeParam>(std::vector<int>{3, 1});
  for (const auto precision : {GravityPrecision::double_precision, GravityPrecision::fast})
    check_conduct(exec, {"Gravity::energy", "Gravity::field_at", "gravity::sort", "gravity::direct_sum"}, [&] {
      return [&, gravity = Gravity<TypeParam>({1, 0, precision})]() mutable {
        gravity.energy(exec, {mass, x});
        gravity.field(exec, {mass, x, v}, {potential, {}, jerk});
        gravity.field_on(exec, {mass, x}, indices, {{}, few});
        gravity.field_at(exec, {mass, x}, {v}, {potential});
        gravity.coincident_pairs(exec);
      };
    });
}

TYPED_TEST(Conduct, ResidentSourcesAndRuns) {
  const auto exec = own_instance<TypeParam>();
  const OnDevice<TypeParam> data(plummer(300));
  const auto indices = upload<TypeParam>(everyone(300));
  const auto jerk = allocate<TypeParam, double>(300, 3);
  check_conduct(exec, {"ResidentSources::update", "ResidentSources::field_on"}, [&] {
    return [&, sources = ResidentSources<TypeParam>()]() mutable {
      sources.prepare(exec, {data.mass, data.position, data.velocity});
      sources.update(exec, indices, {data.mass, data.position, data.velocity});
      sources.field_on(exec, 0.1, indices, {{}, {}, jerk});
      sources.field_at(exec, 0.1, {data.position, data.velocity}, {{}, {}, jerk});
    };
  });
  for (const auto integrator : {NBodyIntegrator::hermite, NBodyIntegrator::leapfrog}) {
    NBodyOptions options{{1, 0.1}, integrator, 0.02, 0x1p-10};
    options.external = {ExternalPotential::plummer(1, 1)};
    check_conduct(exec, {"NBody", "NBody::advance_to", "NBody::totals"}, [&] {
      return [&, run = NBody<TypeParam>(exec, data.particles(), options)]() mutable {
        run.advance_to(exec, run.time() + options.dt);
        run.totals(exec);
        run.copy_state(exec, jerk, jerk);
      };
    });
  }
}

TYPED_TEST(Conduct, Multipoles) {
  const auto exec = own_instance<TypeParam>();
  const OnDevice<TypeParam> data(plummer(enough_for_a_tree<TypeParam>));
  const auto acceleration = allocate<TypeParam, double>(data.mass.size(), 3);
  check_conduct(exec,
                {"GravitySources::energy_and_field", "gravity::tree", "gravity::upward_pass", "gravity::downward_pass",
                 "gravity::audit"},
                [&] {
                  return [&, sources = GravitySources<TypeParam>(by_multipoles(1e-3))]() mutable {
                    sources.prepare(exec, data.particles());
                    sources.energy_and_field(exec, {{}, acceleration});
                    sources.field_at(exec, {data.velocity}, {{}, acceleration});
                    sources.coincident_pairs(exec);
                    EXPECT_EQ(sources.method_used(), GravityMethod::fmm);
                  };
                });
}

TYPED_TEST(Conduct, RegularForce) {
  const auto exec = own_instance<TypeParam>();
  const OnDevice<TypeParam> data(plummer(300));
  const auto jerk = allocate<TypeParam, double>(300, 3);
  const auto counts = allocate<TypeParam, int>(300);
  const auto lists = allocate<TypeParam, int>(300, 20);
  check_conduct(exec, {"GravitySources::regular_field", "gravity::regular_sum"}, [&] {
    return [&, sources = GravitySources<TypeParam>({1, 0, fast})]() mutable {
      sources.prepare(exec, data.particles());
      sources.regular_field(exec, {data.position, data.velocity, data.mass, data.mass}, {{}, {}, jerk},
                            {counts, lists});
      sources.coincident_pairs(exec);
    };
  });
}

TYPED_TEST(Conduct, ListsEamAndDynamics) {
  using Exec = TypeParam;
  const auto exec = own_instance<Exec>();
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  const Structure crystal = fcc(3, 3.6, {"Cu", "Ni"});
  const HostList host = make_host_list(crystal, potential.cutoff);
  const auto x = upload<Exec>(crystal.positions), all_x = upload<Exec>(host.positions);
  const auto types = upload<Exec>(crystal.types), all_types = upload<Exec>(host.types);
  const auto owners = upload<Exec>(host.owners), ghosts = upload<Exec>(host.ghosts),
             indices = upload<Exec>(host.indices);
  const auto offsets = upload<Exec>(host.offsets);
  const auto forces = allocate<Exec, double>(x.extent(0), 3), virials = allocate<Exec, double>(x.extent(0), 6);
  const auto buffer = allocate<Exec, double>(owners.size());
  for (const auto precision : {EamPrecision::double_precision, EamPrecision::mixed}) {
    check_conduct(
        exec,
        {"Eam::compute", "NeighborList::update", "neighbors::build", "eam::density", "eam::embedding", "eam::force"},
        [&] {
          return [&, eam = Eam<Exec>(exec, potential, crystal.type_names, precision),
                  list = NeighborList<Exec>(crystal.cell, potential.cutoff, 1)]() mutable {
            list.set_cell(crystal.cell);
            for (int i = 0; i < 2; ++i) list.update(exec, x);
            eam.compute(exec, x, types, list.neighbors(), {forces, {}, virials, false, true, true});
            eam.densities(exec, all_x, all_types, Neighbors<Exec>::compressed(offsets, indices));
            eam.pack(exec, owners, buffer);
            eam.unpack(exec, ghosts, buffer);
            eam.forces(exec, {forces});
            eam.check(exec);
          };
        });
    check_conduct(exec, {"Dynamics::advance", "md::step", "md::forces", "eam::density"}, [&] {
      return [&, run = Dynamics<Exec>(exec, potential, crystal,
                                      {0.002, 0.01, precision, 300, Langevin{300, 1}})]() mutable {
        run.advance(exec, 3);
        run.state(exec);
      };
    });
    check_conduct(exec, {"Relaxation::advance", "md::relaxation_step"}, [&] {
      const DynamicsOptions options{
          0.002, 0.01, precision, 300, Langevin{300, 1}, 1, Barostat{0, CellFreedom::iso, 0.08}, true};
      return [&, run = Dynamics<Exec>(exec, potential, crystal, options),
              relaxation =
                  Relaxation<Exec>(exec, potential, crystal, {1e-9, CellFreedom::full, 0, 0.01, precision})]() mutable {
        run.advance(exec, 3);
        run.results(exec);
        relaxation.advance(exec, 3);
      };
    });
  }
}

TYPED_TEST(Conduct, Batches) {
  using Exec = TypeParam;
  const auto exec = own_instance<Exec>();
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"}, 500);
  const std::vector<Structure> list{fcc(1, 3.6, {"Cu", "Ni"}), fcc(2, 3.7), fcc(1, 3.5)};
  const auto make = [&] {
    return [&, batch = detail::batch::Batch<Exec>(potential, {"Cu", "Ni"}, EamPrecision::double_precision)]() mutable {
      batch.evaluate(exec, list, {true});
      batch.relax(exec, list, {1e-3, CellFreedom::iso}, 20, {});
    };
  };
  // A host with one thread works through small cells without a launch.
  check_conduct(exec, {"evaluate", "relax"}, make, !detail::vector_form<Exec> || exec.concurrency() > 1);
}

TYPED_TEST(Conduct, DriversOnViewsWithOwnForces) {
  using Exec = TypeParam;
  const auto exec = own_instance<Exec>();
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"}, 500);
  const Structure crystal = fcc(2, 3.6, {"Cu", "Ni"});
  Structure setting{crystal.cell, crystal.type_names, {}, {}, {}, {}};
  setting.fixed.resize(32);
  setting.fixed[0][2] = true;
  const auto x = upload<Exec>(crystal.positions);
  const auto types = upload<Exec>(crystal.types);
  const auto v = allocate<Exec, double>(32, 3), forces = allocate<Exec, double>(32, 3);
  const auto virials = allocate<Exec, double>(32, 6);
  LennardJones<Exec> pairs;
  Trap<Exec> trap;
  check_conduct(exec, {"Dynamics::set_atoms", "Dynamics::copy_results", "md::caller_forces"}, [&] {
    Dynamics<Exec> made(exec, potential, {x, v, types}, setting, {});
    made.add_force(pairs);
    made.add_force(trap);
    return [&, run = std::move(made), relaxation = Relaxation<Exec>(exec, pairs, {x, {}, types}, setting)]() mutable {
      relaxation.set_atoms(exec, {x});
      relaxation.advance(exec, 2);
      run.advance(exec, 2);
      run.copy_state(exec, {x, v, types});
      run.set_atoms(exec, {x, v, types});
      run.copy_results(exec, {forces, {}, virials});
      run.copy_stresses(exec, virials);
    };
  });
}

#ifdef POTENTIA_HAS_KERNELS
TYPED_TEST(Conduct, Meam) {
  using Exec = TypeParam;
  const auto exec = own_instance<Exec>();
  const MeamPotential potential = made_up_meam({"Cu", "Ni"});
  const Structure crystal = fcc(2, 3.6, {"Cu", "Ni"});
  const auto x = upload<Exec>(crystal.positions);
  const auto types = upload<Exec>(crystal.types);
  const auto forces = allocate<Exec, double>(x.extent(0), 3), virials = allocate<Exec, double>(x.extent(0), 6);
  check_conduct(exec, {"Meam::compute", "meam::force", "Dynamics::advance"}, [&] {
    return [&, meam = Meam<Exec>(exec, potential, crystal.type_names),
            list = NeighborList<Exec>(crystal.cell, 4.2, 1, ListKind::full),
            run = Dynamics<Exec>(exec, potential, crystal, {0.002, 0.01, ForcePrecision::mixed, 300})]() mutable {
      list.update(exec, x);
      meam.compute(exec, x, types, list.neighbors(), {forces, {}, virials, false, true, true});
      meam.compute(exec, x, types, list.neighbors(), {forces});
      meam.check(exec);
      run.advance(exec, 3);
    };
  });
}

TYPED_TEST(Conduct, Radial) {
  using Exec = TypeParam;
  const auto exec = own_instance<Exec>();
  const auto x = upload<Exec>(exponential_grid(0.01, 2, 30)), listed = allocate<Exec, double>(2);
  const auto values = allocate<Exec, double>(50, 30), all = allocate<Exec, double>(50, 50),
             fused = allocate<Exec, double>(1, 1);
  const auto u = allocate<Exec, double>(1, 50, 4, 30);
  const auto f = Kokkos::subview(u, 0, ALL, ALL, ALL);
  const auto pairs = upload<Exec>(std::vector<std::array<int, 2>>{{0, 1}, {49, 49}});
  const auto triples = upload<Exec>(std::vector<std::array<int, 3>>{{0, 1, 2}});
  for (const auto method : {RadialMethod::team_reduction, RadialMethod::matrix_product})
    check_conduct(
        exec, {"RadialGrid::spline", "InnerProducts::listed", "PotentialIntegrals::compute", "radial::matrix_product"},
        [&] {
          RadialGrid<Exec> grid(exec, x);
          InnerProducts<Exec> products(exec, grid, pairs, 2, method);
          PotentialIntegrals<Exec> integrals(exec, grid, triples, 2, method);
          return
              [&, grid = std::move(grid), products = std::move(products), integrals = std::move(integrals)]() mutable {
                grid.spline(exec, values, f);
                grid.evaluate(exec, f, x, values);
                products.listed(exec, f, f, listed);
                products.all(exec, f, f, all);
                integrals.compute(exec, u, u, fused);
              };
        });
}

TYPED_TEST(Conduct, Projectors) {
  using Exec = TypeParam;
  using Complex = Kokkos::complex<double>;
  const auto exec = own_instance<Exec>();
  const ProjectorAtoms atoms{{{{6, 0, 0}, {0, 6, 0}, {0, 0, 6}}}, {0, 0}, {{0, 0, 0}, {0.2, 0.3, 0.4}}};
  const auto miller = upload<Exec>(gk_sphere(atoms.cell, {}, 3));
  const std::size_t size = miller.extent(0), bands = 210;
  const auto psi = allocate<Exec, Complex>(bands, size), h_psi = allocate<Exec, Complex>(size, bands);
  const auto beta = allocate<Exec, Complex>(8, size), table = allocate<Exec, Complex>(4, size);
  const auto beta_psi = allocate<Exec, Complex>(bands, 8);
  const auto occupations = allocate<Exec, double>(bands);
  const auto forces = allocate<Exec, double>(2, 3), gk = allocate<Exec, double>(size, 3);
  const auto rows = upload<Exec>(std::vector<std::array<int, 3>>{{4, 0, 0}, {4, 4, 0}});
  check_conduct(exec, {"Projectors::apply", "ProjectorPhases::apply", "projectors::beta", "projectors::beta_psi"}, [&] {
    const ProjectorTables<Exec> tables(exec, {gaussian_projectors({0, 1}, 0.6)}, 3);
    return [&, p = Projectors<Exec>(exec, tables, atoms, {}, miller),
            phases = ProjectorPhases<Exec>(exec, rows)]() mutable {
      p.set_k_point(exec, {}, miller);
      p.values(exec, beta);
      p.gradient(exec, 0, beta);
      p.strain_derivative(exec, 0, 1, beta);
      p.project(exec, psi, beta_psi);
      p.apply(exec, psi, transposed(h_psi));
      p.forces(exec, {psi, occupations, occupations}, forces);
      p.stress(exec, {psi, occupations});
      phases.apply(exec, table, gk, forces, beta);
    };
  });
}

TYPED_TEST(Conduct, SpinorsAndAugmentation) {
  using Exec = TypeParam;
  using Complex = Kokkos::complex<double>;
  const auto exec = own_instance<Exec>();
  const std::vector<Pseudopotential> species{gaussian_ultrasoft({0, 1}, 0.6)};
  const ProjectorAtoms atoms{{{{6, 0, 0}, {0, 6, 0}, {0, 0, 6}}}, {0, 0}, {{0, 0, 0}, {0.2, 0.3, 0.4}}};
  const auto miller = upload<Exec>(gk_sphere(atoms.cell, {}, 3));
  const auto waves = [&] { return allocate<Exec, Complex>(4, miller.extent(0)); };
  const auto psi = waves(), h_psi = waves(), s_psi = waves();
  const auto values = allocate<Exec, Complex>(miller.extent(0));
  const auto rho = allocate<Exec, double>(4, 2, 4, 4);
  const auto q = allocate<Exec, double>(2, 4, 4);
  const auto occupations = allocate<Exec, double>(2);
  const auto forces = allocate<Exec, double>(2, 3);
  check_conduct(exec, {"Augmentation::density", "AtomicFields::values", "augmentation::structure_sums"}, [&] {
    const ProjectorTables<Exec> tables(exec, species, 3, Quadrature::qe);
    return [&, p = Projectors<Exec>(exec, tables, atoms, {}, miller, {1 << 20, false, true}),
            charges = Augmentation<Exec>(exec, species, atoms, miller),
            fields = AtomicFields<Exec>(exec, species, atoms, miller)]() mutable {
      p.set_positions(exec, atoms.positions);
      p.apply_h_and_s(exec, psi, h_psi, s_psi);
      p.density_matrix(exec, psi, occupations, rho);
      charges.set_positions(exec, atoms.positions);
      charges.density(exec, rho, h_psi);
      charges.d_matrices(exec, psi, rho);
      charges.q_matrices(exec, q);
      charges.forces(exec, rho, psi, forces);
      charges.stress(exec, rho, psi);
      fields.values(exec, AtomicField::core_density, values);
      fields.forces(exec, AtomicField::local_potential, values, forces);
      fields.stress(exec, AtomicField::local_potential, values);
    };
  });
}
#endif

}  // namespace
}  // namespace potentia::test
