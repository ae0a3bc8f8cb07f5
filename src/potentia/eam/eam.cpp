#include <potentia/eam.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/eam/passes.hpp>
#include <potentia/eam/stages.hpp>

#include <algorithm>

namespace potentia {
namespace detail::eam {

inline void check_potential(const EamPotential& potential) {
  const auto require = [](bool holds, const char* cause) {
    if (!holds) fail("potentia::Eam: the potential ", cause);
  };
  for (const double value : {potential.dr, potential.drho, potential.cutoff, potential.rho_max})
    require(is_finite(value) && value > 0, "needs a positive, finite dr, drho, cutoff and rho_max");
  const std::size_t n = potential.elements.size();
  require(n > 0, "has no elements");
  const EamElement& first = potential.elements[0];
  for (const EamElement& element : potential.elements) {
    require(element.density.size() == n && element.pair.size() == n, "needs a density and a pair table for each pair");
    require(element.embedding.size() == first.embedding.size(), "has embedding tables of different lengths");
    for (std::size_t b = 0; b < n; ++b)
      require(element.density[b].size() == first.density[0].size() && element.pair[b].size() == first.density[0].size(),
              "has density or pair tables of different lengths");
  }
  for (const std::size_t points : {first.embedding.size(), first.density[0].size()})
    require(points >= 5 && points <= 1 << 23, "needs tables of 5 to 8388608 points");
}

/// What differs between the precisions.
template <class Exec, class Real>
struct EamArrays {
  Buffer<Exec, Packet<Real, 4>> density{"potentia::eam::density_table"};
  Buffer<Exec, Packet<Real, 4>> pair{"potentia::eam::pair_table"};
  Buffer<Exec, AtomRecord<Real>> records{"potentia::eam::atoms"};
  Buffer<Exec, AtomRecord<Real>> images{"potentia::eam::images"};
  PairTables<Exec, Real> tables{};

  void load(const Exec& exec, const EamPotential& potential, const std::vector<int>& used) {
    const std::size_t points = potential.elements[0].density[0].size();
    if (used.size() > 255 || 4 * used.size() * used.size() * points > INT32_MAX)
      fail("potentia::Eam: ", used.size(), " elements with ", points, " points a table are past the limit");
    const auto upload = [&](auto& buffer, auto EamElement::*kind) {
      using Table = typename PairTables<Exec, Real>::Table;
      std::vector<Packet<Real, 4>> cubics;
      for (const int receiver : used)
        for (const int giver : used)
          for (const Cubic& c : hermite_cubics((potential.elements[giver].*kind)[receiver]))
            cubics.push_back({{Real(c[0]), Real(c[1]), Real(c[2]), Real(c[3])}});
      const bool is_small = cubics.size() * sizeof(cubics[0]) <= 1 << 17;
      return Table{buffer.assign(exec, Table::arranged(cubics, is_small)), is_small};
    };
    tables = {upload(density, &EamElement::density), upload(pair, &EamElement::pair),
              TableGrid<Real>(potential.dr, points), static_cast<Real>(potential.cutoff * potential.cutoff),
              static_cast<int>(used.size())};
  }
};

template <class Exec>
struct EamState {
  using Outputs = typename Eam<Exec>::Outputs;

  bool mixed = false, alloy = false, has_densities = false;
  double cutoff = 0;
  Index atoms = 0;
  NeighborRows rows;
  AtomSlots slots;
  Positions x;
  Array<const int*> types;
  const Index* ids = nullptr;
  Embedding embedding{};
  EamArrays<Exec, double> in_double;
  EamArrays<Exec, float> in_float;
  Buffer<Exec, Cubic> embedding_table{"potentia::eam::embedding_table"};
  Buffer<Exec, int> element_of_type{"potentia::eam::element_of_type"};
  Buffer<Exec, Index> faults{"potentia::eam::faults"};
  Buffer<Exec, std::uint8_t> elements{"potentia::eam::elements"};
  Buffer<Exec, std::uint32_t> masks{"potentia::eam::masks"};
  Buffer<Exec, double> densities{"potentia::eam::densities"};
  Buffer<Exec, double> tallies{"potentia::eam::tallies"};

  /// Returns the potential's elements that are in use.
  std::vector<int> map_types(const Exec& exec, const EamPotential& potential, const std::vector<std::string>& names) {
    std::vector<std::string> known;
    for (const EamElement& element : potential.elements) known.push_back(element.name);
    std::vector<int> used, map;
    for (const std::string& name : names) {
      const auto index = static_cast<int>(std::find(known.begin(), known.end(), name) - known.begin());
      if (!name.empty() && index == static_cast<int>(known.size()))
        fail("potentia::Eam: the potential has no element '", name, "', only ", joined(known));
      const auto place = static_cast<int>(std::find(used.begin(), used.end(), index) - used.begin());
      if (!name.empty() && place == static_cast<int>(used.size())) used.push_back(index);
      map.push_back(name.empty() ? -1 : place);
    }
    element_of_type.assign(exec, map);
    return used.empty() ? std::vector<int>{0} : used;
  }

  Faults faults_of_atoms() const { return {faults.data(), ids}; }

  /// Calls body(arrays) with those of the precision in use.
  template <class Body>
  void with_arrays(const Body& body) {
    if (mixed)
      body(in_float);
    else
      body(in_double);
  }

  template <class Real>
  AtomCopy<Exec, Real> copy_of(const EamArrays<Exec, Real>& arrays) const {
    const double period = std::ldexp(1.0, std::ilogb(101 * cutoff) + 1);
    return {{*arrays.records}, *elements, *arrays.images, 1 / period, static_cast<Real>(period * 0x1p-32)};
  }

  template <class Kernel, class Real, class... Rest>
  void launch(const char* label, const Exec& exec, AtomRange range, const EamArrays<Exec, Real>& arrays,
              const Rest&... rest) const {
    if (range.end == range.first) return;
    for_each_team<Kernel::threads, Kernel::lanes, Kernel::resident>(
        label, exec, ceil_div(rows.rows, Kernel::threads * Kernel::atoms_per_thread),
        Kernel{{{rows, copy_of(arrays), arrays.tables, *masks, faults_of_atoms(), static_cast<int>(range.first),
                 static_cast<int>(range.end - range.first)}},
               rest...});
  }

  template <class Real>
  void copy_atoms(const Exec& exec, AtomRange range, EamArrays<Exec, Real>& arrays) {
    arrays.records.resize(exec, atoms);
    arrays.images.resize(exec, length(rows.images));
    // A row's padding names slot 0, whose atom may not have been copied yet.
    if (alloy && elements.size() != atoms) elements.fill(exec, atoms, 0);
    for_each("potentia::eam::copy_atoms", exec, greater(range.end - range.first, length(rows.images)),
             CopyAtoms<Exec, Real>{x, types, *element_of_type, slots, rows.images, copy_of(arrays), faults_of_atoms(),
                                   range.first, range.end});
  }

  template <class Real>
  void density_pass(const Exec& exec, AtomRange range, const EamArrays<Exec, Real>& arrays) {
    masks.resize(exec, rows.rows * mask_words);
    densities.resize(exec, rows.rows);
    const char* label = "potentia::eam::densities";
    if (alloy)
      launch<DensityPass<Exec, Real, true>>(label, exec, range, arrays, embedding, *densities);
    else
      launch<DensityPass<Exec, Real, false>>(label, exec, range, arrays, embedding, *densities);
  }

  template <int Components, class Real>
  void force_pass(const Exec& exec, AtomRange range, const EamArrays<Exec, Real>& arrays, const Outputs& out) {
    const char* label = "potentia::eam::forces";
    tallies.resize(exec, (Components - forces_only) * rows.rows);
    if (alloy)
      launch<ForcePass<Exec, Real, true, Components>>(label, exec, range, arrays, *out.forces, out.add, *tallies);
    else
      launch<ForcePass<Exec, Real, false, Components>>(label, exec, range, arrays, *out.forces, out.add, *tallies);
  }

  template <class Value, class Real>
  void exchange(const char* label, const Exec& exec, const EamArrays<Exec, Real>& arrays,
                const Array<const int*>& indices, const Array<Value*>& buffer) const {
    for_each(label, exec, length(indices),
             ExchangeSlopes<Exec, Real, Value>{indices, buffer, slots, {*arrays.records}, faults_of_atoms()});
  }

  template <class Value>
  void exchange(const char* function, const char* label, const Exec& exec, const Array<const int*>& indices,
                const Array<Value*>& buffer) {
    require_densities(function);
    require_shape(function, "buffer", buffer, {length(indices)});
    with_arrays([&](const auto& arrays) { exchange<Value>(label, exec, arrays, indices, buffer); });
  }

  void require_densities(const char* function) const {
    if (!has_densities) fail("potentia::", function, ": densities() must come first");
  }

  /// Returns the faults, unless one is an error. That, or `forget`, clears them.
  std::vector<Index> read_faults(const Exec& exec, bool forget) {
    constexpr const char* causes[][2] = {
        {"the type of atom ", " has no element"},
        {"the position of atom ", " is not finite"},
        {"the neighbours of atom ", " are out of range"},
        {"entry ", " of the indices to pack or unpack is out of range"},
        {"atom ", " lies at the same place as another"},
        {"the force on atom ", " is not finite: it is too close to another, or a ghost near it got no F'"}};
    std::vector<Index> found = faults.to_host(exec);
    const auto error = std::find_if(found.begin(), found.begin() + Faults::past_table,
                                    [](Index atom) { return atom != Faults::none; }) -
                       found.begin();
    if (forget || error < Faults::past_table) faults.fill(exec, Faults::kinds, Index{Faults::none});
    if (error < Faults::past_table)
      throw AtomError(concatenate("potentia::Eam: ", causes[error][0]), found[error], causes[error][1]);
    return found;
  }
};

template <class Exec>
void EamStages<Exec>::begin(PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                            const Neighbors<Exec>& neighbors, const Index* ids) {
  auto& s = *eam.state_;
  const char* function = "Eam::densities";
  s.has_densities = false;
  s.rows = NeighborAccess::rows(neighbors);
  s.slots = NeighborAccess::slots(neighbors);
  s.x = *positions;
  s.types = *types;
  s.ids = ids;
  const bool built_here = s.rows.kind == NeighborRows::sorted;
  s.atoms = built_here ? s.rows.rows : greater(s.rows.rows, length(*positions));
  require_shape(function, "positions", *positions, {s.atoms, 3});
  require_shape(function, "types", *types, {s.atoms});
  if (s.atoms >= INT32_MAX)
    fail("potentia::", function, ": there are ", s.atoms, " atoms; the limit is ", INT32_MAX - 1);
  if (built_here && s.slots.cutoff < s.cutoff)
    fail("potentia::", function, ": the list's cutoff is ", s.slots.cutoff, ", but the potential's is ", s.cutoff);
}

template <class Exec>
void EamStages<Exec>::copy(const Exec& exec, AtomRange range) {
  auto& s = *eam.state_;
  s.with_arrays([&](auto& arrays) { s.copy_atoms(exec, range, arrays); });
}

template <class Exec>
void EamStages<Exec>::densities(const Exec& exec, AtomRange range) {
  auto& s = *eam.state_;
  s.with_arrays([&](const auto& arrays) { s.density_pass(exec, range, arrays); });
  s.has_densities = true;
}

template <class Exec>
void EamStages<Exec>::forces(const Exec& exec, AtomRange range, const Outputs& outputs) {
  auto& s = *eam.state_;
  const char* function = "Eam::forces";
  s.require_densities(function);
  const auto rows_of = [&](const auto& view) { return greater(s.rows.owned, length(*view)); };
  if (outputs.forces) require_shape(function, "forces", *outputs.forces, {rows_of(outputs.forces), 3});
  if (outputs.energies) require_shape(function, "energies", *outputs.energies, {rows_of(outputs.energies)});
  if (outputs.virials) require_shape(function, "virials", *outputs.virials, {rows_of(outputs.virials), 6});
  s.with_arrays([&](const auto& arrays) {
    if (outputs.virial || outputs.virials)
      s.template force_pass<with_virial>(exec, range, arrays, outputs);
    else if (outputs.energy || outputs.energies)
      s.template force_pass<with_energy>(exec, range, arrays, outputs);
    else
      s.template force_pass<forces_only>(exec, range, arrays, outputs);
  });
}

template <class Exec>
EamTotals EamStages<Exec>::collect(const Exec& exec, const Outputs& outputs) {
  auto& s = *eam.state_;
  const char* label = "potentia::eam::collect";
  const CollectTallies collect{s.rows,     s.embedding,       *s.elements,      *s.densities,
                               *s.tallies, *outputs.energies, *outputs.virials, outputs.add};
  EamTotals totals;
  if (outputs.energy || outputs.virial) {
    const auto sums = reduce<CollectTallies::Total>(label, exec, s.rows.rows, collect);
    s.read_faults(exec, false);
    if (!is_finite(sums[0]))
      fail("potentia::Eam: the potential's tables are not finite where this structure needs them");
    if (outputs.energy) totals.energy = sums[0];
    if (outputs.virial) std::copy_n(&sums[1], 6, totals.virial.begin());
  } else if (outputs.energies || outputs.virials) {
    for_each(label, exec, s.rows.rows, collect);
  }
  return totals;
}

}  // namespace detail::eam

template <class Exec>
Eam<Exec>::Eam(const Exec& exec, const EamPotential& potential, const std::vector<std::string>& elements,
               EamPrecision precision)
    : state_(std::in_place) {
  using namespace detail;
  using namespace detail::eam;
  auto& s = *state_;
  check_potential(potential);
  const std::vector<int> used = s.map_types(exec, potential, elements);
  s.mixed = precision == EamPrecision::mixed;
  s.alloy = used.size() > 1;
  s.cutoff = potential.cutoff;
  s.with_arrays([&](auto& arrays) { arrays.load(exec, potential, used); });
  std::vector<Cubic> cubics;
  for (const int element : used)
    for (const Cubic& cubic : hermite_cubics(potential.elements[element].embedding)) cubics.push_back(cubic);
  s.embedding = {s.embedding_table.assign(exec, cubics),
                 TableGrid<double>(potential.drho, potential.elements[0].embedding.size()), potential.rho_max};
  s.faults.fill(exec, Faults::kinds, Index{Faults::none});
}

template <class Exec>
double Eam<Exec>::cutoff() const {
  return state_->cutoff;
}

template <class Exec>
EamTotals Eam<Exec>::compute(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                             const Neighbors<Exec>& neighbors, const Outputs& outputs) {
  const auto owned = detail::neighbors::NeighborAccess::rows(neighbors).owned;
  if (owned < detail::length(*positions))
    detail::fail("potentia::Eam::compute: the list has rows for ", owned, " of ", detail::length(*positions),
                 " atoms; with ghosts, call densities(), pack(), unpack() and forces()");
  densities(exec, positions, types, neighbors);
  return forces(exec, outputs);
}

template <class Exec>
void Eam<Exec>::densities(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                          const Neighbors<Exec>& neighbors) {
  detail::eam::EamStages<Exec> stages{*this};
  stages.begin(positions, types, neighbors);
  stages.copy(exec, {0, state_->atoms});
  stages.densities(exec, {0, state_->rows.owned});
}

template <class Exec>
void Eam<Exec>::pack(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, double*> buffer) {
  state_->template exchange<double>("Eam::pack", "potentia::eam::pack", exec, *indices, *buffer);
}

template <class Exec>
void Eam<Exec>::unpack(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, const double*> buffer) {
  state_->template exchange<const double>("Eam::unpack", "potentia::eam::unpack", exec, *indices, *buffer);
}

template <class Exec>
EamTotals Eam<Exec>::forces(const Exec& exec, const Outputs& outputs) {
  detail::eam::EamStages<Exec> stages{*this};
  stages.forces(exec, {0, state_->rows.owned}, outputs);
  return stages.collect(exec, outputs);
}

template <class Exec>
EamStatus Eam<Exec>::check(const Exec& exec) {
  const std::int64_t atom = state_->read_faults(exec, true)[detail::eam::Faults::past_table];
  return atom == detail::eam::Faults::none ? EamStatus{} : EamStatus{atom};
}

#define POTENTIA_EAM(Exec)                      \
  template struct detail::eam::EamStages<Exec>; \
  template class Eam<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_EAM)

}  // namespace potentia
