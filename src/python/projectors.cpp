#include <python/binding.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/io.hpp>
#include <potentia/projectors.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;
using Miller = std::vector<std::array<int, 3>>;

/// The operator is built for the host or the device when it is first used there.
struct Operators : runtime::Resource {
  std::vector<Pseudopotential> species;
  double cutoff = 0;
  ProjectorAtoms atoms;
  Vec3 k{};
  Miller miller;
  std::optional<Projectors<Kokkos::DefaultHostExecutionSpace>> on_host;
  std::optional<Projectors<runtime::Exec>> on_device;

  template <class Exec>
  Projectors<Exec>& in(const Exec& exec) {
    std::optional<Projectors<Exec>>* made = nullptr;
    if constexpr (detail::on_host<Exec>)
      made = &on_host;
    else
      made = &on_device;
    if (!*made) {
      detail::Buffer<Exec, std::array<int, 3>> rows("potentia::projectors::miller");
      const auto* indices = reinterpret_cast<const int*>(rows.assign(exec, miller).data());
      made->emplace(exec, ProjectorTables<Exec>(exec, species, cutoff), atoms, k,
                    detail::row_major(indices, rows.size(), 3));
      detail::wait_for(exec);
    }
    return **made;
  }
};

template <class Exec>
typename Projectors<Exec>::Matrices matrices(const char* name, const std::optional<Input>& given) {
  if (!given) return {};
  if (holds<Complex>(*given)) return view<const Complex***>(name, *given);
  return view<const double***>(name, *given);
}

class NonLocal {
 public:
  NonLocal(const std::vector<std::string>& paths, double cutoff, const Mat3& cell, const std::vector<int>& species,
           const std::vector<Vec3>& positions, const Vec3& k, const std::optional<Miller>& miller)
      : held_([&] {
          auto made = std::make_unique<Operators>();
          for (const std::string& path : paths) made->species.push_back(read_upf(path));
          made->cutoff = cutoff;
          made->atoms = {cell, species, positions};
          made->k = k;
          made->miller = miller ? *miller : gk_sphere(cell, k, cutoff);
          made->in(Kokkos::DefaultHostExecutionSpace());
          return made;
        }) {}

  std::tuple<Miller, std::vector<Index>> layout() const {
    std::tuple<Miller, std::vector<Index>> result;
    call([&] { result = {held_->miller, held_->on_host->first_rows()}; });
    return result;
  }

  /// The species' own D and Q, flat.
  std::array<std::vector<double>, 2> matrices_of_species() const {
    std::array<std::vector<double>, 2> result;
    call([&] {
      const Kokkos::DefaultHostExecutionSpace host;
      const auto d = held_->on_host->d_matrices(host), q = held_->on_host->q_matrices(host);
      result = {std::vector(d.data(), d.data() + d.size()), std::vector(q.data(), q.data() + q.size())};
    });
    return result;
  }

  void values(const Output& beta) const {
    call_beside(beta, [&](const auto& exec) { held_->in(exec).values(exec, view<Complex**>("beta", beta)); });
  }

  void project(const Input& psi, const Output& out) const {
    call_beside(psi, [&](const auto& exec) {
      held_->in(exec).project(exec, view<const Complex**>("psi", psi), view<Complex**>("beta_psi", out));
    });
  }

  void apply(const Input& psi, const Output& out, const std::optional<Input>& d) const {
    call_beside(psi, [&](const auto& exec) {
      held_->in(exec).apply(exec, view<const Complex**>("psi", psi), view<Complex**>("out", out),
                            matrices<std::decay_t<decltype(exec)>>("d", d));
    });
  }

  /// The forces if there is an array for them, and otherwise the stress.
  Mat3 derivatives(const Input& psi, const Input& occupations, const std::optional<Input>& eigenvalues,
                   const std::optional<Input>& d, const std::optional<Input>& q,
                   const std::optional<Output>& forces) const {
    Mat3 stress{};
    call_beside(psi, [&](const auto& exec) {
      using Exec = std::decay_t<decltype(exec)>;
      typename Projectors<Exec>::Bands bands{view<const Complex**>("psi", psi),
                                             view<const double*>("occupations", occupations),
                                             {},
                                             matrices<Exec>("d", d),
                                             matrices<Exec>("q", q)};
      if (eigenvalues) bands.eigenvalues = view<const double*>("eigenvalues", *eigenvalues);
      if (forces)
        held_->in(exec).forces(exec, bands, view<double**>("forces", *forces));
      else
        stress = held_->in(exec).stress(exec, bands);
    });
    return stress;
  }

 private:
  Held<Operators> held_;
};

}  // namespace

void bind_projectors(nb::module_& m) {
  nb::class_<NonLocal>(m, "Projectors")
      .def(nb::init<const std::vector<std::string>&, double, const Mat3&, const std::vector<int>&,
                    const std::vector<Vec3>&, const Vec3&, const std::optional<Miller>&>(),
           "paths"_a, "cutoff"_a, "cell"_a, "species"_a, "positions"_a, "k"_a, "miller"_a.none())
      .def("layout", &NonLocal::layout)
      .def("matrices", &NonLocal::matrices_of_species)
      .def("values", &NonLocal::values)
      .def("project", &NonLocal::project)
      .def("apply", &NonLocal::apply, "psi"_a, "out"_a, "d"_a.none())
      .def("derivatives", &NonLocal::derivatives, "psi"_a, "occupations"_a, "eigenvalues"_a.none(), "d"_a.none(),
           "q"_a.none(), "forces"_a.none());
}

}  // namespace potentia::python
