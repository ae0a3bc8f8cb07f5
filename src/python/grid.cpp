#include <python/binding.hpp>

#include <potentia/grid.hpp>
#include <runtime/arguments.hpp>

namespace potentia::python {
namespace {

using GridShape = std::array<Index, 3>;

/// A NumPy array over memory that lasts for one call back, or None.
nb::object lend(const double* values, Index count) {
  if (values == nullptr) return nb::none();
  const nb::ndarray<nb::numpy, double> array(const_cast<double*>(values), {static_cast<std::size_t>(count)});
  return nb::cast(array, nb::rv_policy::reference);
}

/// The Python object keeps both functions alive.
GridDomain domain_of(const GridShape& begin, const GridShape& shape, nb::handle exchange, nb::handle sum) {
  if (exchange.is_none() || sum.is_none()) return {begin, shape};
  return {begin, shape,
          [exchange](const GridFaces& f) {
            const nb::gil_scoped_acquire held;
            exchange(f.axis, lend(f.to_lower, f.count), lend(f.to_upper, f.count), lend(f.from_lower, f.count),
                     lend(f.from_upper, f.count));
          },
          [sum](double* values, Index count) {
            const nb::gil_scoped_acquire held;
            sum(lend(values, count));
          }};
}

/// The arrays of one call, where the Hamiltonian is. Host arrays that go to a GPU have no gaps.
template <class Exec>
struct GridArrays {
  runtime::Arguments arguments;

  template <class Data, class Ndarray>
  detail::Array<Data> get(const char* name, const Ndarray& array, bool is_read = true) {
    detail::Array<Data> given = view<Data>(name, array);
    const bool is_on_host = array.device_type() == nb::device::cpu::value;
    if (is_on_host == detail::on_host<Exec>) {
      if (!is_on_host && array.size() > 0 && !runtime::is_within_reach(array.data()))
        detail::fail("the GPU cannot reach ", name);
      return given;
    }
    if (!is_on_host) detail::fail(name, " is on the GPU, but this GridHamiltonian has device='host'");
    const auto size = static_cast<Index>(array.size());
    auto* data = given.data();
    if constexpr (std::is_const_v<typename detail::Array<Data>::value_type>)
      data = arguments.in(name, data, size).data();
    else
      data = (is_read ? arguments.update(name, data, size) : arguments.out(name, data, size)).data();
    return detail::Array<Data>(data, given.layout());
  }
};

class Hamiltonian {
 public:
  Hamiltonian(const GridShape& shape, const Mat3& grid_vectors, const std::array<bool, 3>& periodic, int radius,
              const std::vector<std::tuple<std::array<int, 3>, double>>& directions, const GridShape& begin,
              const GridShape& own_shape, nb::handle exchange, nb::handle sum, bool on_gpu)
      : held_([&, domain = domain_of(begin, own_shape, exchange, sum)] {
          RealSpaceGrid grid{shape, grid_vectors, periodic, radius};
          for (const auto& [step, weight] : directions) grid.directions.push_back({step, weight});
          auto made = std::make_unique<State>();
          if (on_gpu)
            made->on_gpu.emplace(runtime::queue(), grid, domain);
          else
            made->on_host.emplace(Kokkos::DefaultHostExecutionSpace(), grid, domain);
          return made;
        }) {}

  /// Runs work(exec, hamiltonian, arrays), and waits for it.
  template <class Work>
  void run(const Work& work) const {
    call([&] {
      State& state = *held_;
      const auto run_in = [&](const auto& exec, auto& hamiltonian) {
        GridArrays<std::decay_t<decltype(exec)>> arrays{runtime::Arguments(state.staging)};
        work(exec, hamiltonian, arrays);
        detail::wait_for(exec);
        arrays.arguments.finish();
      };
      state.on_gpu ? run_in(runtime::queue(), *state.on_gpu)
                   : run_in(Kokkos::DefaultHostExecutionSpace(), *state.on_host);
    });
  }

 private:
  struct State : runtime::Resource {
    std::optional<GridHamiltonian<Kokkos::DefaultHostExecutionSpace>> on_host;
    std::optional<GridHamiltonian<runtime::Exec>> on_gpu;
    runtime::Staging staging;
  };
  Held<State> held_;
};

void set_grid_potential(const Hamiltonian& self, const std::optional<Input>& potential) {
  self.run([&](const auto& exec, auto& h, auto& arrays) {
    if (!potential)
      h.set_potential(exec);
    else if (holds<double>(*potential))
      h.set_potential(exec, arrays.template get<const double***>("potential", *potential));
    else
      h.set_potential(exec, arrays.template get<const Complex***>("potential", *potential));
  });
}

using SpherePoints = nb::ndarray<const int, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;
using SphereValues = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void set_grid_projectors(const Hamiltonian& self, const std::vector<std::tuple<SpherePoints, SphereValues>>& spheres) {
  std::vector<ProjectorSphere> atoms;
  for (const auto& [points, values] : spheres) {
    const auto* const first = reinterpret_cast<const std::array<int, 3>*>(points.data());
    atoms.push_back({static_cast<int>(values.shape(1)),
                     {first, first + points.shape(0)},
                     {values.data(), values.data() + values.size()}});
  }
  self.run([&](const auto& exec, auto& h, auto& /*arrays*/) { h.set_projectors(exec, atoms); });
}

void set_grid_matrices(const Hamiltonian& self, const Input& dh, const Input& d_overlap) {
  self.run([&](const auto& exec, auto& h, auto& arrays) {
    h.set_matrices(exec, arrays.template get<const double***>("dH", dh),
                   arrays.template get<const double***>("dO", d_overlap));
  });
}

/// S + i t H, or H without t.
void apply_on_grid(const Hamiltonian& self, std::optional<double> t, const Input& psi, const Output& out) {
  self.run([&](const auto& exec, auto& h, auto& arrays) {
    if (holds<double>(psi)) {
      const auto from = arrays.template get<const double****>("psi", psi);
      const auto to = arrays.template get<double****>("out", out, false);
      return t ? h.apply_s(exec, from, to) : h.apply_h(exec, from, to);
    }
    const auto from = arrays.template get<const Complex****>("psi", psi);
    const auto to = arrays.template get<Complex****>("out", out, false);
    t ? h.apply(exec, *t, from, to) : h.apply_h(exec, from, to);
  });
}

int solve_on_grid(const Hamiltonian& self, double t, const Output& x, const Input& b, double tolerance,
                  int max_iterations, double eps) {
  int iterations = 0;
  self.run([&](const auto& exec, auto& h, auto& arrays) {
    iterations = h.solve(exec, t, arrays.template get<Complex****>("x", x),
                         arrays.template get<const Complex****>("b", b), {tolerance, max_iterations, eps});
  });
  return iterations;
}

/// Binds a setter that takes no array.
template <class... Values, class Set>
auto grid_setter(Set set) {
  return [set](const Hamiltonian& self, Values... values) {
    self.run([&](const auto& /*exec*/, auto& h, auto& /*arrays*/) { set(h, values...); });
  };
}

}  // namespace

void bind_grid(nb::module_& m) {
  using namespace nb::literals;
  nb::class_<Hamiltonian>(m, "GridHamiltonian")
      .def(nb::init<const GridShape&, const Mat3&, const std::array<bool, 3>&, int,
                    const std::vector<std::tuple<std::array<int, 3>, double>>&, const GridShape&, const GridShape&,
                    nb::handle, nb::handle, bool>(),
           "shape"_a, "grid_vectors"_a, "periodic"_a, "radius"_a, "directions"_a, "begin"_a, "own_shape"_a,
           "exchange"_a.none(), "sum"_a.none(), "on_gpu"_a)
      .def("set_k_point", grid_setter<Vec3>([](auto& h, const Vec3& k) { h.set_k_point(k); }))
      .def("set_kinetic_factor", grid_setter<double>([](auto& h, double factor) { h.set_kinetic_factor(factor); }))
      .def("set_field",
           grid_setter<Vec3, Vec3>([](auto& h, const Vec3& e, const Vec3& origin) { h.set_field(e, origin); }))
      .def("set_potential", set_grid_potential, "potential"_a.none())
      .def("set_projectors", set_grid_projectors)
      .def("set_matrices", set_grid_matrices)
      .def("apply", apply_on_grid, "t"_a.none(), "psi"_a, "out"_a)
      .def("solve", solve_on_grid);
  m.def("take_gpu", [](int rank) {
    runtime::choose_gpu([&](int gpus, int /*current*/) { return rank % gpus; });
    return runtime::gpu_address();
  });
}

}  // namespace potentia::python
