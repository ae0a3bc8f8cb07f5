// EAM and ADP as a force field.
#pragma once

#include <potentia/core/hash.hpp>
#include <potentia/eam/stages.hpp>
#include <potentia/forces/force_field.hpp>

namespace potentia::detail::eam {

/// A text that is equal for two potentials if they give the same forces.
inline std::string fingerprint_of(const EamPotential& potential, ForcePrecision precision) {
  std::string text = concatenate(std::hexfloat, potential.cutoff, potential.dr, potential.drho, potential.rho_max, ' ',
                                 precision == ForcePrecision::mixed);
  for (const EamElement& element : potential.elements) {
    text += concatenate(' ', element.name, ' ', hash_of(element.embedding));
    for (const auto* tables : {&element.density, &element.pair, &element.dipole, &element.quadrupole})
      for (const std::vector<double>& table : *tables) text += concatenate(' ', hash_of(table));
  }
  for (const std::vector<ZblPair>& row : potential.zbl.pairs)
    for (const ZblPair& pair : row)
      text +=
          concatenate(std::hexfloat, potential.zbl.inner, potential.zbl.outer, pair.strength, pair.screening_length);
  return text;
}

/// Its needs are those of a NeighborList or a full list. A host code's half list also needs the exchange of sums.
template <class Exec>
class EamField : public ForceField<Exec> {
 public:
  /// The arguments are those of Eam.
  EamField(const Exec& exec, const EamPotential& potential, const std::vector<std::string>& elements,
           ForcePrecision precision)
      : eam_(exec, potential, elements, precision), fingerprint_(fingerprint_of(potential, precision)) {}

  FieldNeeds needs() const override {
    const int width = eam_.exchange_width();
    return {eam_.cutoff(),          ListKind::fastest, width, pairs_once_, EamStages<Exec>::takes_ranges,
            pairs_once_ ? width : 0};
  }
  void offer_pairs_once(bool is_offered) override { pairs_once_ = is_offered && vector_form<Exec>; }
  std::string fingerprint() const override { return fingerprint_; }

  void begin(const Exec& /*exec*/, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
             const Neighbors<Exec>& list, const ForceOutputs<Exec>& outputs, const Index* ids) override {
    outputs_ = outputs;
    using neighbors::NeighborAccess;
    NeighborRows rows = NeighborAccess::rows(list);
    // The rows are the same either way. The promise only decides whether the ghosts' results count.
    if (pairs_once_) rows.listing = PairListing::half;
    stages().begin(positions, types, NeighborAccess::make<Exec>(rows, NeighborAccess::slots(list)), ids);
    stages().expect(outputs);
  }
  void copy(const Exec& exec, AtomRange range) override { stages().copy(exec, range); }
  void first_pass(const Exec& exec, AtomRange range) override { stages().densities(exec, range); }
  void pack_sums(const Exec& exec, Span<const int> ghosts, Span<double> buffer) override {
    eam_.pack_densities(exec, ghosts, buffer);
  }
  void add_sums(const Exec& exec, Span<const int> atoms, Span<const double> buffer) override {
    eam_.add_densities(exec, atoms, buffer);
  }
  void pack(const Exec& exec, Span<const int> atoms, Span<double> buffer) override { eam_.pack(exec, atoms, buffer); }
  void unpack(const Exec& exec, Span<const int> ghosts, Span<const double> buffer) override {
    eam_.unpack(exec, ghosts, buffer);
  }
  void second_pass(const Exec& exec, AtomRange range) override { stages().forces(exec, range, outputs_); }
  /// With the total energy it also throws as check() does.
  ForceTotals finish(const Exec& exec) override {
    return outputs_.energy ? stages().collect(exec, outputs_) : stages().collect_unchecked(exec, outputs_);
  }
  ForceStatus check(const Exec& exec) override { return eam_.check(exec); }

  Eam<Exec>& eam() { return eam_; }
  EamStages<Exec> stages() { return {eam_}; }
  const ForceOutputs<Exec>& outputs() const { return outputs_; }

 private:
  Eam<Exec> eam_;
  std::string fingerprint_;
  ForceOutputs<Exec> outputs_;
  bool pairs_once_ = false;
};

}  // namespace potentia::detail::eam
