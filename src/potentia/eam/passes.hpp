// The steps of an evaluation for one model in one precision, behind an interface that names neither.
#pragma once

#include <potentia/eam.hpp>
#include <potentia/eam/device/traversal.hpp>
#include <potentia/eam/host/traversal.hpp>
#include <potentia/eam/per_atom.hpp>
#include <potentia/eam/table_storage.hpp>

namespace potentia::detail::eam {

/// The caller's atoms and list.
struct Input {
  NeighborRows rows;
  AtomSlots slots;
  neighbors::Positions x;
  Array<const int*> types;
  Span<const int> element_of_type;
  Index atoms = 0;
  Faults faults{};

  /// The atoms that get results. A half list also leaves some on ghosts, for the caller to send to their owners.
  Index receivers() const { return rows.listing == PairListing::half ? atoms : rows.owned; }
};

template <class Exec>
class Passes {
 public:
  using Outputs = typename Eam<Exec>::Outputs;
  virtual ~Passes() = default;

  virtual int width() const = 0;
  virtual void allow_cache(Index bytes) = 0;
  virtual void copy_atoms(const Exec& exec, const Input& in, AtomRange range) = 0;
  virtual void densities(const Exec& exec, const Input& in, AtomRange range, bool energy_expected) = 0;
  virtual void embed(const Exec& exec, const Input& in) = 0;
  virtual void pack(const Exec& exec, const Input& in, Exchanged what, const Array<const int*>& indices,
                    const Array<double*>& buffer) = 0;
  virtual void unpack(const Exec& exec, const Input& in, Exchanged what, const Array<const int*>& indices,
                      const Array<const double*>& buffer) = 0;
  virtual void forces(const Exec& exec, const Input& in, AtomRange range, const Outputs& out) = 0;
  /// Waits if a total is wanted.
  virtual EnergyAndVirial collect(const Exec& exec, const Input& in, const Outputs& out) = 0;

  static bool wants_energy(const Outputs& out) { return out.energy || out.energies; }
};

template <class Exec, class Model, class Real>
class ModelPasses final : public Passes<Exec> {
 public:
  using Outputs = typename Eam<Exec>::Outputs;

  ModelPasses(const Exec& exec, const EamPotential& potential, const std::vector<int>& used)
      : tables_(exec, potential, used), coordinates_(potential.cutoff) {}

  int width() const override { return Model::width; }

  void allow_cache([[maybe_unused]] Index bytes) override {
    if constexpr (vector_form<Exec>) traversal_.allow_cache(bytes);
  }

  void copy_atoms(const Exec& exec, const Input& in, AtomRange range) override {
    sites_.resize(exec, 4 * in.atoms);
    embedded_.resize(exec, 4 * record_quads<Model> * in.atoms);
    images_.resize(exec, 4 * greater<Index>(length(in.rows.images), 1));
    // On a device, lanes without an entry read slot 0, whose atom may not have been copied yet.
    if (tables_.radial.elements > 1 && elements_.size() != in.atoms) elements_.fill(exec, in.atoms, 0);
    for_each("potentia::eam::copy_atoms", exec, greater(range.end - range.first, images_.size() / 4),
             CopyAtoms<vector_form<Exec>, Model, Real>{data(in), in.x, in.types, in.element_of_type, in.slots, range});
  }

  void densities(const Exec& exec, const Input& in, AtomRange range, bool energy_expected) override {
    traversal_.densities(exec, data(in), range, energy_expected);
  }

  void embed(const Exec& exec, const Input& in) override {
    if (!traversal_.completes_atoms(in.rows))
      for_each("potentia::eam::embed", exec, in.rows.rows, EmbedAtoms<vector_form<Exec>, Model, Real>{data(in)});
  }

  void pack(const Exec& exec, const Input& in, Exchanged what, const Array<const int*>& indices,
            const Array<double*>& buffer) override {
    for_each("potentia::eam::pack", exec, length(indices),
             ExchangeValues<vector_form<Exec>, Model, Real, double>{data(in), in.slots, what, indices, buffer});
  }

  void unpack(const Exec& exec, const Input& in, Exchanged what, const Array<const int*>& indices,
              const Array<const double*>& buffer) override {
    const ExchangeValues<vector_form<Exec>, Model, Real, const double> kernel{data(in), in.slots, what, indices,
                                                                              buffer};
    if (vector_form<Exec> && what == Exchanged::sums) {
      // Several ghosts may have one owner. Adding them in order keeps the bits the same.
      wait_for(exec);
      for (Index i = 0; i < length(indices); ++i) kernel(i);
    } else {
      for_each("potentia::eam::unpack", exec, length(indices), kernel);
    }
  }

  void forces(const Exec& exec, const Input& in, AtomRange range, const Outputs& out) override {
    const ForceOutput output{*out.forces, out.add};
    const Tally kind = tally_for(in, out);
    const bool energy = this->wants_energy(out);
    // The host sums the total virial in one way, whether the atoms' virials are wanted or not.
    if (kind == with_virial)
      run_forces<with_virial, true>(exec, in, range, output, energy);
    else if (kind == with_energy && out.virial)
      run_forces<with_energy, true>(exec, in, range, output, energy);
    else if (kind == with_energy)
      run_forces<with_energy, false>(exec, in, range, output, energy);
    else if (out.virial)
      run_forces<forces_only, true>(exec, in, range, output, energy);
    else
      run_forces<forces_only, false>(exec, in, range, output, energy);
    if (!traversal_.completes_atoms(in.rows))
      for_each("potentia::eam::store_forces", exec, in.receivers(),
               StoreForces<Real>{traversal_.tallies(), 4 * tally_quads(kind), in.slots, output, in.faults});
  }

  EnergyAndVirial collect(const Exec& exec, const Input& in, const Outputs& out) override {
    const char* label = "potentia::eam::collect";
    const Index slots = greater(in.rows.rows, in.receivers());
    const CollectTallies<vector_form<Exec>, Model, Real> kernel{data(in),      tally_for(in, out), in.receivers(),
                                                                *out.energies, *out.virials,       out.add};
    EnergyAndVirial totals;
    if (out.energy || (out.virial && !sums_virial(in, out)))
      totals = reduce<EnergyAndVirial>(label, exec, slots, kernel);
    else if (out.energies || out.virials)
      for_each(label, exec, slots, kernel);
    if constexpr (vector_form<Exec>)
      if (sums_virial(in, out)) std::copy_n(&traversal_.summed_virial(exec)[0], 6, &totals[1]);
    return totals;
  }

 private:
  template <int Kind, bool SumsVirial>
  void run_forces(const Exec& exec, [[maybe_unused]] const Input& in, [[maybe_unused]] AtomRange range,
                  [[maybe_unused]] const ForceOutput& output, [[maybe_unused]] bool energy) {
    if constexpr (vector_form<Exec>)
      traversal_.template forces<Kind, SumsVirial>(exec, energy);
    else
      traversal_.template forces<Kind>(exec, data(in), range, output);
  }

  /// Whether the total virial comes from the force pass itself, and not from the atoms' tallies.
  static bool sums_virial([[maybe_unused]] const Input& in, [[maybe_unused]] const Outputs& out) {
    if constexpr (vector_form<Exec>)
      return out.virial && HostTraversal<Exec, Model, Real>::can_sum_virial(in.rows, in.atoms);
    else
      return false;
  }
  static Tally tally_for(const Input& in, const Outputs& out) {
    if (out.virials || (out.virial && !sums_virial(in, out))) return with_virial;
    return Passes<Exec>::wants_energy(out) ? with_energy : forces_only;
  }

  PassData<vector_form<Exec>, Model, Real> data(const Input& in) const {
    return {in.rows,
            coordinates_,
            {sites_.data(), in.atoms},
            {embedded_.data(), in.atoms},
            {images_.data(), images_.size() / 4},
            *elements_,
            traversal_.sums(),
            traversal_.tallies(),
            tables_.radial,
            tables_.embedding,
            in.faults,
            tables_.zbl};
  }

  TableStorage<Exec, Model, Real> tables_;
  Coordinates<Real> coordinates_;
  std::conditional_t<vector_form<Exec>, HostTraversal<Exec, Model, Real>, DeviceTraversal<Exec, Model, Real>>
      traversal_;
  Buffer<Exec, Real> sites_{"potentia::eam::sites"}, embedded_{"potentia::eam::embedded"};
  Buffer<Exec, Real> images_{"potentia::eam::images"};
  Buffer<Exec, std::uint8_t> elements_{"potentia::eam::elements"};
};

}  // namespace potentia::detail::eam
