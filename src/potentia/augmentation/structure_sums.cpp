#include <potentia/augmentation/structure_sums.hpp>

#include <potentia/augmentation/phase_kernels.hpp>
#include <potentia/projectors/geometry.hpp>
#include <potentia/projectors/transform_table.hpp>

namespace potentia::detail::augmentation {

/// Stores the Miller indices by component, with zeros for padding, and finds the longest G.
struct StoreMiller {
  struct Longest {
    double length = 0;
    KOKKOS_FUNCTION void merge(const Longest& other) { length = greater(length, other.length); }
  };
  Array<const int**> miller;
  Array<double**> stored;
  GVectors vectors;

  KOKKOS_FUNCTION void operator()(Index g, Longest& longest) const {
    for (int c = 0; c < 3; ++c) stored(c, g) = g < length(miller) ? miller(g, c) : 0;
    longest.merge({vectors.length(g)});
  }
};

struct ClearField {
  Array<ComplexDouble**> field;
  KOKKOS_FUNCTION void operator()(Index flat) const { field(flat / length(field, 1), flat % length(field, 1)) = 0; }
};

struct StorePartner {
  Array<const ComplexDouble**> partner;
  Array<double**> stored;
  GVectors vectors;
  bool half_sphere;

  KOKKOS_FUNCTION void operator()(Index g) const {
    const double weight = half_sphere && vectors.length(g) > 0 ? 2 : 1;
    for (Index s = 0; s < length(partner); ++s) {
      stored(2 * s, g) = weight * partner(s, g).real();
      stored(2 * s + 1, g) = weight * partner(s, g).imag();
    }
  }
};

/// Adds up each atom's parts, and turns the Miller indices into G.
struct SumForceParts {
  Span<const double> partial;
  Index parts;
  Matrix reciprocal;
  Span<double> forces;  // [slot][3]

  KOKKOS_FUNCTION void operator()(Index slot) const {
    double sum[3] = {};
    for (Index part = 0; part < parts; ++part)
      for (int c = 0; c < 3; ++c) sum[c] += partial(part * length(forces) + 3 * slot + c);
    for (int v = 0; v < 3; ++v) forces(3 * slot + v) = reciprocal.combine(sum, v);
  }
};

struct StoreForces {
  Span<const double> by_slot;
  Span<const int> atom_of_slot;
  Array<double**> forces;
  KOKKOS_FUNCTION void operator()(Index flat) const { forces(atom_of_slot(flat / 3), flat % 3) = by_slot(flat); }
};

struct SumMoments {
  Array<const double**> partner;
  Array<const ComplexDouble**> field;
  GVectors vectors;

  KOKKOS_FUNCTION void operator()(Index g, Sums<double, 4>& sums) const {
    double term = 0;
    for (Index s = 0; s < length(field); ++s)
      term += partner(2 * s, g) * field(s, g).real() + partner(2 * s + 1, g) * field(s, g).imag();
    for (int v = 0; v < 3; ++v) sums[v] += term * vectors.cartesian(g, v);
    sums[3] += term;
  }
};

template <class Exec>
StructureSums<Exec>::StructureSums(const Exec& exec, const char* owner, const ProjectorAtoms& atoms,
                                   std::size_t species, const Array<const int**>& miller, bool half_sphere)
    : owner_(owner), half_sphere_(half_sphere), size_(length(miller)) {
  projectors::check_atoms(owner, atoms, species);
  require_shape(owner, "miller", miller, {size_, 3});
  if (half_sphere) projectors::check_half_sphere(exec, owner, miller);
  volume_ = std::abs(determinant(atoms.cell));
  reciprocal_ = projectors::reciprocal_of(atoms.cell);
  for (int s = 0; s < static_cast<int>(species); ++s) {
    const auto first = static_cast<Index>(order_.size());
    for (int a = 0; a < static_cast<int>(atoms.species.size()); ++a)
      if (atoms.species[a] == s) order_.push_back(a);
    slots_.push_back({first, static_cast<Index>(order_.size()) - first});
  }
  atom_of_slot_.assign(exec, order_);
  set_positions(exec, atoms.positions);

  const auto stored = row_major(miller_.resize(exec, 3 * padded(size_)).data(), 3, padded(size_));
  longest_g_ = reduce<StoreMiller::Longest>("potentia::augmentation::store_miller", exec, padded(size_),
                                            StoreMiller{miller, stored, g_vectors()})
                   .length;
  if (!(longest_g_ <= projectors::largest_cutoff))
    fail("potentia::", owner, ": the longest G-vector has |G| = ", longest_g_, "; the limit is ",
         projectors::largest_cutoff, " per bohr");
}

template <class Exec>
void StructureSums<Exec>::set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
  projectors::check_positions(owner_, positions, order_.size());
  std::vector<double> flat;
  for (const int atom : order_)
    for (const double x : positions[atom]) flat.push_back(x - std::round(x));
  positions_.assign(exec, flat);
}

template <class Exec>
GVectors StructureSums<Exec>::g_vectors() const {
  const double* first = miller_.data();
  return {{first, first + padded(size_), first + 2 * padded(size_)}, reciprocal_};
}

template <class Exec>
PhaseBlocks<Exec> StructureSums<Exec>::blocks_of(const Amplitudes& amplitudes) const {
  return {amplitudes, g_vectors(), positions_.data(), partner_.data(), padded(size_)};
}

template <class Exec>
void StructureSums<Exec>::clear_field(const Exec& exec, const Array<ComplexDouble**>& field) const {
  for_each("potentia::augmentation::clear_field", exec, static_cast<Index>(field.size()), ClearField{field});
}

template <class Exec>
void StructureSums<Exec>::add_field(const Worker<Exec>& worker, const Amplitudes& amplitudes, double scale,
                                    const Array<ComplexDouble**>& field) const {
  const char* label = "potentia::augmentation::add_field";
  const auto blocks = blocks_of(amplitudes);
  if (amplitudes.spins % 2 == 0)
    worker.for_each(label, blocks.blocks(), AddField<Exec, 2>{blocks, scale, field});
  else
    worker.for_each(label, blocks.blocks(), AddField<Exec, 1>{blocks, scale, field});
}

template <class Exec>
void StructureSums<Exec>::set_partner(const Exec& exec, const Array<const ComplexDouble**>& partner) {
  spins_ = length(partner);
  const auto stored = row_major(partner_.resize(exec, 2 * spins_ * padded(size_)).data(), 2 * spins_, padded(size_));
  for_each("potentia::augmentation::store_partner", exec, size_,
           StorePartner{partner, stored, g_vectors(), half_sphere_});
}

template <class Exec>
void StructureSums<Exec>::energy_slopes(const Worker<Exec>& worker, const Amplitudes& slopes) const {
  const char* label = "potentia::augmentation::energy_slopes";
  const auto blocks = blocks_of(slopes);
  if (slopes.spins % 2 == 0)
    worker.for_each(label, blocks.blocks(), EnergySlopes<Exec, 2>{blocks});
  else
    worker.for_each(label, blocks.blocks(), EnergySlopes<Exec, 1>{blocks});
}

template <class Exec>
void StructureSums<Exec>::start_forces(const Exec& exec, Index slab, Index threads) {
  force_parts_ = greater(ceil_div(slab, AddForces<Exec>::part_size), threads);
  partial_forces_.fill(exec, 3 * atoms() * force_parts_, 0);
}

template <class Exec>
void StructureSums<Exec>::add_forces(const Worker<Exec>& worker, const Amplitudes& amplitudes) {
  using Kernel = AddForces<Exec>;
  const Kernel kernel{blocks_of(amplitudes), atoms(), *partial_forces_};
  if (worker.is_one_thread())
    kernel.add_slab(worker.thread);
  else
    for_each_team<Kernel::threads>("potentia::augmentation::add_forces", worker.exec,
                                   amplitudes.slots.count * ceil_div(amplitudes.slab.count, Kernel::part_size), kernel);
}

template <class Exec>
void StructureSums<Exec>::finish_forces(const Exec& exec, const Array<double**>& forces) {
  for_each("potentia::augmentation::sum_forces", exec, atoms(),
           SumForceParts{*partial_forces_, force_parts_, reciprocal_, forces_.resize(exec, 3 * atoms())});
  if (ranks.sum) ranks.sum(exec, *forces_);
  for_each("potentia::augmentation::store_forces", exec, 3 * atoms(), StoreForces{*forces_, *atom_of_slot_, forces});
}

template <class Exec>
Array<ComplexDouble**> StructureSums<Exec>::own_field(const Exec& exec) {
  return row_major(field_.resize(exec, spins_ * size_).data(), spins_, size_);
}

template <class Exec>
std::vector<double> StructureSums<Exec>::moments(const Exec& exec) {
  const SumMoments kernel{row_major(partner_.data(), 2 * spins_, padded(size_)), own_field(exec), g_vectors()};
  const auto sums = reduce<Sums<double, 4>>("potentia::augmentation::moments", exec, size_, kernel);
  std::vector<double> values(sums.value, sums.value + 4);
  if (!ranks.sum) return values;
  ranks.sum(exec, moments_.assign(exec, values));
  return moments_.to_host(exec);
}

/// The strain (mu, nu) takes e G_mu from G_nu, and leaves the phases alone.
template <class Exec>
Mat3 StructureSums<Exec>::stress(const Exec& exec, const FieldOfSlopes& fill) {
  Mat3 result{};
  for (int nu = 0; nu < 3; ++nu) {
    fill(nu, own_field(exec));
    const std::vector<double> sums = moments(exec);
    for (int mu = 0; mu < 3; ++mu) result[mu][nu] = -sums[mu] / volume_;
  }
  return result;
}

template <class Exec>
double StructureSums<Exec>::energy(const Exec& exec,
                                   const std::function<void(const Array<ComplexDouble**>& field)>& fill) {
  fill(own_field(exec));
  return moments(exec)[3];
}

#define POTENTIA_STRUCTURE_SUMS(Exec) template class StructureSums<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_STRUCTURE_SUMS)

}  // namespace potentia::detail::augmentation
