#include <python/plane_waves.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;

struct TableSet {
  std::vector<Pseudopotential> species;
  double cutoff;
  Quadrature quadrature;
  OnEitherSide<ProjectorTables> tables{};

  template <class Exec>
  const ProjectorTables<Exec>& in(const Exec& exec) {
    return tables.get<Exec>([&](auto& place) { place.emplace(exec, species, cutoff, quadrature); });
  }
};

/// Many operators may share the tables, which last as long as any of them.
class SharedTables {
 public:
  SharedTables(const SpeciesList& species, double cutoff, bool as_qe)
      : held_([&] {
          auto made = std::make_unique<State>();
          made->set = std::make_shared<TableSet>(TableSet{copies_of(species), cutoff, quadrature_of(as_qe)});
          made->set->in(Host());
          return made;
        }) {}

  /// Only within a call.
  std::shared_ptr<TableSet> set() const { return held_->set; }

 private:
  struct State : runtime::Resource {
    std::shared_ptr<TableSet> set;
  };
  Held<State> held_;
};

template <class Exec>
using DoubleProjectors = Projectors<Exec>;

struct Operators : runtime::Resource {
  std::shared_ptr<TableSet> tables;
  ProjectorAtoms atoms;
  Vec3 k{};
  MillerIndices miller;
  ProjectorOptions options;
  OnEitherSide<DoubleProjectors> objects;

  template <class Exec>
  Projectors<Exec>& in(const Exec& exec) {
    return objects.get<Exec>([&](auto& place) {
      miller.lend(exec,
                  [&](const auto& indices) { place.emplace(exec, tables->in(exec), atoms, k, indices, options); });
    });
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
  NonLocal(const SharedTables& tables, const Mat3& cell, const std::vector<int>& species,
           const std::vector<Vec3>& positions, const Vec3& k, const MillerArray& miller, Index workspace_bytes,
           bool half_sphere, bool spinors)
      : held_([&] {
          auto made = std::make_unique<Operators>();
          made->tables = tables.set();
          made->atoms = {cell, species, positions};
          made->k = k;
          made->miller = MillerIndices(miller);
          made->options = {workspace_bytes, half_sphere, spinors, look_for_signals};
          made->in(Host());
          return made;
        }) {}

  void set_k_point(const Vec3& k, const MillerArray& miller) const {
    call([&] {
      const MillerIndices indices(miller);
      held_->in(Host());
      held_->objects.update([&](const auto& exec, auto& projectors) {
        indices.lend(exec, [&](const auto& lent) { projectors.set_k_point(exec, k, lent); });
      });
      held_->k = k;
      held_->miller = indices;
    });
  }

  void set_positions(const std::vector<Vec3>& positions) const {
    call([&] {
      held_->in(Host());
      held_->objects.update([&](const auto& exec, auto& projectors) { projectors.set_positions(exec, positions); });
      held_->atoms.positions = positions;
    });
  }

  /// The atoms' first rows, and the rows' labels.
  nb::tuple layout() const {
    std::vector<Index> first_rows;
    std::vector<std::array<int, 4>> labels;
    call([&] {
      first_rows = held_->in(Host()).first_rows();
      for (const RowLabel& row : held_->in(Host()).row_labels())
        labels.push_back({row.atom, row.projector, row.l, row.m});
    });
    return nb::make_tuple(to_numpy(std::move(first_rows)), to_numpy(std::move(labels)));
  }

  /// The species' own D and Q, flat.
  nb::tuple matrices_of_species() const {
    std::array<std::vector<double>, 2> result;
    call([&] {
      const auto d = held_->in(Host()).d_matrices(Host()), q = held_->in(Host()).q_matrices(Host());
      result = {std::vector(d.data(), d.data() + d.size()), std::vector(q.data(), q.data() + q.size())};
    });
    return nb::make_tuple(to_numpy(std::move(result[0])), to_numpy(std::move(result[1])));
  }

  void spin_blocks(const Input& d, const Output& blocks) const {
    call_beside(blocks, [&](const auto& exec) {
      held_->in(exec).spin_blocks(exec, view<const double****>("d", d), view<Complex***>("blocks", blocks));
    });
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

  void apply_h_and_s(const Input& psi, const Output& h_psi, const Output& s_psi, const std::optional<Input>& d,
                     const std::optional<Input>& q) const {
    call_beside(psi, [&](const auto& exec) {
      using Exec = std::decay_t<decltype(exec)>;
      held_->in(exec).apply_h_and_s(exec, view<const Complex**>("psi", psi), view<Complex**>("out", h_psi),
                                    view<Complex**>("s_psi", s_psi), matrices<Exec>("d", d), matrices<Exec>("q", q));
    });
  }

  void density_matrix(const Input& psi, const Input& occupations, const Output& rho) const {
    call_beside(psi, [&](const auto& exec) {
      held_->in(exec).density_matrix(exec, view<const Complex**>("psi", psi),
                                     view<const double*>("occupations", occupations), view<double****>("rho", rho));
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
  m.def("gk_sphere",
        [](const Mat3& cell, const Vec3& k, double cutoff) { return to_numpy(gk_sphere(cell, k, cutoff)); });
  nb::class_<SharedTables>(m, "ProjectorTables").def(nb::init<const SpeciesList&, double, bool>());
  nb::class_<NonLocal>(m, "Projectors")
      .def(nb::init<const SharedTables&, const Mat3&, const std::vector<int>&, const std::vector<Vec3>&, const Vec3&,
                    const MillerArray&, Index, bool, bool>())
      .def("set_k_point", &NonLocal::set_k_point)
      .def("set_positions", &NonLocal::set_positions)
      .def("spin_blocks", &NonLocal::spin_blocks)
      .def("density_matrix", &NonLocal::density_matrix)
      .def("apply_h_and_s", &NonLocal::apply_h_and_s, "psi"_a, "h_psi"_a, "s_psi"_a, "d"_a.none(), "q"_a.none())
      .def("layout", &NonLocal::layout)
      .def("matrices", &NonLocal::matrices_of_species)
      .def("values", &NonLocal::values)
      .def("project", &NonLocal::project)
      .def("apply", &NonLocal::apply, "psi"_a, "out"_a, "d"_a.none())
      .def("derivatives", &NonLocal::derivatives, "psi"_a, "occupations"_a, "eigenvalues"_a.none(), "d"_a.none(),
           "q"_a.none(), "forces"_a.none());
}

}  // namespace potentia::python
