// The Eam class: it checks its arguments, picks the model, and keeps the steps in order.
#include <potentia/eam.hpp>

#include <potentia/eam/field.hpp>
#include <potentia/eam/mixed_precision.hpp>
#include <potentia/eam/models/choice.hpp>
#include <potentia/eam/passes.hpp>
#include <potentia/eam/stages.hpp>
#include <potentia/forces/types.hpp>

#include <algorithm>

namespace potentia {
namespace detail::eam {

template <class Exec>
struct EamState {
  enum class Stage { empty, summed, embedded };

  double cutoff;
  Stage stage = Stage::empty;
  bool energy_expected = false;
  Input input;
  FaultLog<Exec> faults;
  Buffer<Exec, int> element_of_type{"potentia::eam::element_of_type"};
  std::unique_ptr<Passes<Exec>> passes;

  EamState(const Exec& exec, const EamPotential& potential, const std::vector<std::string>& elements,
           EamPrecision precision)
      : cutoff(potential.cutoff), faults(exec, "Eam", ", or a ghost near it got no F'") {
    with_model(potential, [&](auto model) {
      using Model = decltype(model);
      check_potential<Model>(potential);
      const TypeMap types("Eam", potential.elements, elements);
      input.element_of_type = element_of_type.assign(exec, types.element_of_type);
      if (precision == EamPrecision::mixed && !describe_rough_table(potential, elements))
        passes = std::make_unique<ModelPasses<Exec, Model, float>>(exec, potential, types.used);
      else
        passes = std::make_unique<ModelPasses<Exec, Model, double>>(exec, potential, types.used);
    });
  }

  void require_densities(const char* function) const {
    if (stage == Stage::empty) fail("potentia::", function, ": densities() must come first");
  }

  /// The sums are complete once anything asks for what follows from them.
  void embed(const char* function, const Exec& exec) {
    require_densities(function);
    if (stage == Stage::embedded) return;
    const ProfilingRegion region("potentia::eam::embedding");
    const auto threads = threads_for_atoms(input.rows.owned);
    passes->embed(exec, input);
    stage = Stage::embedded;
  }

  template <class Value>
  void exchange(const char* function, const Exec& exec, Exchanged what, const Array<const int*>& indices,
                const Array<Value*>& buffer) {
    require_densities(function);
    require_shape(function, "buffer", buffer, {length(indices) * passes->width()});
    if (what == Exchanged::embedded)
      embed(function, exec);
    else if (input.rows.listing != PairListing::half)
      fail("potentia::", function, ": only a list with PairListing::half leaves densities on ghosts");
    else if (stage == Stage::embedded)
      fail("potentia::", function, ": it must come before pack(), unpack() and forces()");
    const ProfilingRegion region("potentia::eam::exchange");
    const auto threads = threads_for_atoms(input.rows.owned);
    if constexpr (std::is_const_v<Value>)
      passes->unpack(exec, input, what, indices, buffer);
    else
      passes->pack(exec, input, what, indices, buffer);
  }
};

template <class Exec>
void EamStages<Exec>::allow_cache(Index bytes) {
  eam.state_->passes->allow_cache(bytes);
}

template <class Exec>
void EamStages<Exec>::begin(PositionsRef<Exec> positions, ViewRef<Exec, const int*> types, const Neighbors<Exec>& list,
                            const Index* ids) {
  auto& s = *eam.state_;
  Input& in = s.input;
  const char* function = "Eam::densities";
  s.stage = EamState<Exec>::Stage::empty;
  in.rows = neighbors::NeighborAccess::rows(list);
  in.slots = neighbors::NeighborAccess::slots(list);
  in.x = *positions;
  in.types = *types;
  in.faults = s.faults.for_kernels(ids, in.slots.faults);
  const bool built_here = in.rows.kind == NeighborRows::sorted;
  in.atoms = greater(in.rows.rows, built_here ? length(in.slots.slot_of_atom) : length(*positions));
  require_shape(function, "positions", *positions, {in.atoms, 3});
  require_shape(function, "types", *types, {in.atoms});
  if (in.atoms >= INT32_MAX)
    fail("potentia::", function, ": there are ", in.atoms, " atoms; the limit is ", INT32_MAX - 1);
  if (built_here && in.slots.cutoff < s.cutoff)
    fail("potentia::", function, ": the list's cutoff is ", in.slots.cutoff, ", but the potential's is ", s.cutoff);
}

template <class Exec>
void EamStages<Exec>::expect(const Outputs& outputs) {
  eam.state_->energy_expected = Passes<Exec>::wants_energy(outputs);
}

template <class Exec>
void EamStages<Exec>::copy(const Exec& exec, AtomRange range) {
  const ProfilingRegion region("potentia::eam::copy_atoms");
  const auto threads = threads_for_atoms(eam.state_->input.rows.owned);
  auto& s = *eam.state_;
  s.passes->copy_atoms(exec, s.input, range);
}

template <class Exec>
void EamStages<Exec>::densities(const Exec& exec, AtomRange range) {
  const ProfilingRegion region("potentia::eam::density");
  const auto threads = threads_for_atoms(eam.state_->input.rows.owned);
  auto& s = *eam.state_;
  s.passes->densities(exec, s.input, range, s.energy_expected);
  s.stage = EamState<Exec>::Stage::summed;
}

template <class Exec>
void EamStages<Exec>::read_densities(const Exec& exec, ViewRef<Exec, const int*> indices,
                                     ViewRef<Exec, double*> buffer) {
  auto& s = *eam.state_;
  s.passes->pack(exec, s.input, Exchanged::sums, *indices, *buffer);
}

template <class Exec>
void EamStages<Exec>::forces(const Exec& exec, AtomRange range, const Outputs& outputs) {
  auto& s = *eam.state_;
  const char* function = "Eam::forces";
  s.embed(function, exec);
  const ProfilingRegion region("potentia::eam::force");
  const auto threads = threads_for_atoms(eam.state_->input.rows.owned);
  require_rows(function, outputs, s.input.receivers());
  s.passes->forces(exec, s.input, range, outputs);
  expect(outputs);
}

template <class Exec>
EamTotals EamStages<Exec>::collect(const Exec& exec, const Outputs& outputs) {
  const EamTotals totals = collect_unchecked(exec, outputs);
  if (!outputs.energy && !outputs.virial) return totals;
  eam.state_->faults.read(exec);
  if (!is_finite(totals.energy + totals.virial[0]))
    fail("potentia::Eam: the potential's tables are not finite where this structure needs them");
  return totals;
}

template <class Exec>
EamTotals EamStages<Exec>::collect_unchecked(const Exec& exec, const Outputs& outputs) {
  const ProfilingRegion region("potentia::eam::totals");
  const auto threads = threads_for_atoms(eam.state_->input.rows.owned);
  auto& s = *eam.state_;
  const EnergyAndVirial sums = s.passes->collect(exec, s.input, outputs);
  EamTotals totals;
  if (outputs.energy) totals.energy = sums[0];
  if (outputs.virial) std::copy_n(&sums[1], 6, totals.virial.begin());
  return totals;
}

}  // namespace detail::eam

template <class Exec>
std::unique_ptr<detail::ForceField<Exec>> detail::make_force_field(const Exec& exec, const EamPotential& potential,
                                                                   const std::vector<std::string>& elements,
                                                                   ForcePrecision precision) {
  return std::make_unique<eam::EamField<Exec>>(exec, potential, elements, precision);
}

using detail::eam::Exchanged;

template <class Exec>
Eam<Exec>::Eam(const Exec& exec, const EamPotential& potential, const std::vector<std::string>& elements,
               EamPrecision precision)
    : state_(detail::ProfilingRegion("potentia::Eam"), exec, potential, elements, precision) {}

template <class Exec>
double Eam<Exec>::cutoff() const {
  return state_->cutoff;
}

template <class Exec>
int Eam<Exec>::exchange_width() const {
  return state_->passes->width();
}

template <class Exec>
EamTotals Eam<Exec>::compute(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                             const Neighbors<Exec>& neighbors, const Outputs& outputs) {
  const detail::ProfilingRegion region("potentia::Eam::compute");
  const auto owned = detail::neighbors::NeighborAccess::rows(neighbors).owned;
  if (owned < detail::length(*positions))
    detail::fail("potentia::Eam::compute: the list has rows for ", owned, " of ", detail::length(*positions),
                 " atoms; with ghosts, call densities(), pack(), unpack() and forces()");
  detail::eam::EamStages<Exec>{*this}.expect(outputs);
  densities(exec, positions, types, neighbors);
  return forces(exec, outputs);
}

template <class Exec>
void Eam<Exec>::densities(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                          const Neighbors<Exec>& neighbors) {
  const detail::ProfilingRegion region("potentia::Eam::densities");
  detail::eam::EamStages<Exec> stages{*this};
  stages.begin(positions, types, neighbors);
  stages.copy(exec, {0, state_->input.atoms});
  stages.densities(exec, {0, state_->input.rows.owned});
}

template <class Exec>
void Eam<Exec>::pack_densities(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, double*> buffer) {
  const detail::ProfilingRegion region("potentia::Eam::pack_densities");
  state_->template exchange<double>("Eam::pack_densities", exec, Exchanged::sums, *indices, *buffer);
}

template <class Exec>
void Eam<Exec>::add_densities(const Exec& exec, ViewRef<Exec, const int*> indices,
                              ViewRef<Exec, const double*> buffer) {
  const detail::ProfilingRegion region("potentia::Eam::add_densities");
  state_->template exchange<const double>("Eam::add_densities", exec, Exchanged::sums, *indices, *buffer);
}

template <class Exec>
void Eam<Exec>::pack(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, double*> buffer) {
  const detail::ProfilingRegion region("potentia::Eam::pack");
  state_->template exchange<double>("Eam::pack", exec, Exchanged::embedded, *indices, *buffer);
}

template <class Exec>
void Eam<Exec>::unpack(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, const double*> buffer) {
  const detail::ProfilingRegion region("potentia::Eam::unpack");
  state_->template exchange<const double>("Eam::unpack", exec, Exchanged::embedded, *indices, *buffer);
}

template <class Exec>
EamTotals Eam<Exec>::forces(const Exec& exec, const Outputs& outputs) {
  const detail::ProfilingRegion region("potentia::Eam::forces");
  detail::eam::EamStages<Exec> stages{*this};
  stages.forces(exec, {0, state_->input.rows.owned}, outputs);
  return stages.collect(exec, outputs);
}

template <class Exec>
EamStatus Eam<Exec>::check(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::Eam::check");
  const auto threads = detail::threads_for_atoms(state_->input.rows.owned);
  const std::int64_t atom = state_->faults.read(exec);
  state_->faults.clear(exec);
  return atom == detail::Faults::none ? EamStatus{} : EamStatus{atom};
}

#define POTENTIA_EAM(Exec)                                                     \
  template struct detail::eam::EamStages<Exec>;                                \
  template class Eam<Exec>;                                                    \
  template std::unique_ptr<detail::ForceField<Exec>> detail::make_force_field( \
      const Exec&, const EamPotential&, const std::vector<std::string>&, ForcePrecision);
POTENTIA_FOR_EACH_SPACE(POTENTIA_EAM)

}  // namespace potentia
