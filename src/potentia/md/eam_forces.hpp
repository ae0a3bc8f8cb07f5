// EAM and ADP as a system's force field.
#pragma once

#include <potentia/core/hash.hpp>
#include <potentia/md/force_field.hpp>

namespace potentia::detail::md {

template <class Exec>
class EamForces final : public ForceField<Exec> {
 public:
  EamForces(const Exec& exec, const EamPotential& potential, const std::vector<std::string>& elements,
            EamPrecision precision)
      : eam_(exec, potential, elements, precision),
        fingerprint_(concatenate(std::hexfloat, potential.cutoff, potential.dr, potential.drho, potential.rho_max, ' ',
                                 precision == EamPrecision::mixed)) {
    for (const EamElement& element : potential.elements) {
      fingerprint_ += concatenate(' ', element.name, ' ', hash_of(element.embedding));
      for (const auto* tables : {&element.density, &element.pair, &element.dipole, &element.quadrupole})
        for (const std::vector<double>& table : *tables) fingerprint_ += concatenate(' ', hash_of(table));
    }
    for (const std::vector<ZblPair>& row : potential.zbl.pairs)
      for (const ZblPair& pair : row)
        fingerprint_ +=
            concatenate(std::hexfloat, potential.zbl.inner, potential.zbl.outer, pair.strength, pair.screening_length);
  }

  double cutoff() const override { return eam_.cutoff(); }
  int exchange_width() const override { return eam_.exchange_width(); }
  bool takes_ranges() const override { return eam::EamStages<Exec>::takes_ranges; }
  std::string fingerprint() const override { return fingerprint_; }

  void begin(const Exec& exec, const AtomArrays<Exec>& atoms, const Neighbors<Exec>& list, Wanted wanted) override {
    outputs_ = {atoms.rows(atoms.f)};
    outputs_.virial = wanted >= Wanted::virial;
    outputs_.energy = wanted >= Wanted::totals;
    if (wanted == Wanted::per_atom) {
      outputs_.energies = energies_.resize(exec, atoms.count);
      outputs_.virials = row_major(virials_.resize(exec, 6 * atoms.count).data(), atoms.count, 6);
    }
    stages().begin(atoms.rows(atoms.x), *atoms.types, list, atoms.ids.data());
    stages().expect(outputs_);
  }
  void copy(const Exec& exec, AtomRange range) override { stages().copy(exec, range); }
  void first_pass(const Exec& exec, AtomRange range) override { stages().densities(exec, range); }
  void pack(const Exec& exec, Span<int> atoms, Span<double> buffer) override { eam_.pack(exec, atoms, buffer); }
  void unpack(const Exec& exec, Span<int> ghosts, Span<double> buffer) override { eam_.unpack(exec, ghosts, buffer); }
  void second_pass(const Exec& exec, AtomRange range) override { stages().forces(exec, range, outputs_); }

  EamTotals totals(const Exec& exec) override {
    return outputs_.energy ? stages().collect(exec, outputs_) : stages().collect_unchecked(exec, outputs_);
  }
  EamStatus check(const Exec& exec) override { return eam_.check(exec); }
  Span<double> energies() const override { return *energies_; }
  Span<double> virials() const override { return *virials_; }

 private:
  eam::EamStages<Exec> stages() { return {eam_}; }

  Eam<Exec> eam_;
  std::string fingerprint_;
  typename Eam<Exec>::Outputs outputs_;
  Buffer<Exec, double> energies_{"potentia::md::energies"}, virials_{"potentia::md::virials"};
};

}  // namespace potentia::detail::md
