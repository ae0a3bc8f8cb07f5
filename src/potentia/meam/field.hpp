// MEAM as a force field: it checks the arguments, and keeps the steps of an evaluation in order.
#pragma once

#include <potentia/core/hash.hpp>
#include <potentia/forces/types.hpp>
#include <potentia/meam/device/traversal.hpp>
#include <potentia/meam/host/traversal.hpp>
#include <potentia/meam/per_atom.hpp>

namespace potentia::detail::meam {

template <class Exec, class Real>
class MeamField final : public ForceField<Exec> {
 public:
  MeamField(const Exec& exec, const Tables& tables, const TypeMap& types)
      : reach_(reach_of(tables)),
        fingerprint_(fingerprint_of(tables, types)),
        tables_(exec, tables),
        faults_(exec, "Meam") {
    element_of_type_.assign(exec, types.element_of_type);
  }

  FieldNeeds needs() const override { return {reach_, ListKind::full, 0, true}; }
  std::string fingerprint() const override { return fingerprint_; }

  void begin(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
             const Neighbors<Exec>& list, const ForceOutputs<Exec>& outputs, const Index* ids) override {
    const char* function = "Meam::compute";
    rows_ = neighbors::NeighborAccess::rows(list);
    slots_ = neighbors::NeighborAccess::slots(list);
    const bool built_here = rows_.kind == NeighborRows::sorted;
    if (built_here ? slots_.kind != ListKind::full : rows_.listing != PairListing::full)
      fail("potentia::", function, ": MEAM needs a full list",
           built_here ? "; give the NeighborList ListKind::full" : "");
    const Index atoms = built_here ? rows_.rows : greater(rows_.rows, length(*positions));
    require_shape(function, "positions", *positions, {atoms, 3});
    require_shape(function, "types", *types, {atoms});
    require_rows(function, outputs, atoms);
    if (atoms >= INT32_MAX) fail("potentia::", function, ": there are ", atoms, " atoms; the limit is ", INT32_MAX - 1);
    if (built_here && slots_.cutoff < reach_)
      fail("potentia::", function, ": the list's cutoff is ", slots_.cutoff, ", but screening reaches to ", reach_,
           "; give the NeighborList reach()");
    positions_ = *positions, types_ = *types, outputs_ = outputs, ids_ = ids;
    sites_.resize(exec, atoms);
  }

  void copy(const Exec& exec, AtomRange range) override {
    const ProfilingRegion region("potentia::meam::copy_atoms");
    const auto threads = threads_for_atoms(rows_.owned);
    for_each("potentia::meam::copy_atoms", exec, range.end - range.first,
             CopySites{positions_, types_, *element_of_type_, slots_, range.first, *sites_,
                       faults_.for_kernels(ids_, slots_.faults)});
  }

  void second_pass(const Exec& exec, AtomRange /*range*/) override {
    const ProfilingRegion region("potentia::meam::force");
    const auto threads = threads_for_atoms(rows_.owned);
    const Extras extras = outputs_.virials ? Extras::virials : has_tallies() ? Extras::totals : Extras::none;
    if (extras != Extras::none) tallies_.resize(exec, rows_.rows);
    const Faults faults = faults_.for_kernels(ids_, slots_.faults);
    auto sums = traversal_.run(exec, {rows_, *sites_, tables_.tables, extras, tallies_.data(), faults});
    for_each("potentia::meam::store_forces", exec, sites_.size(),
             StoreSums<decltype(sums)>{sums, slots_, {*outputs_.forces, outputs_.add}, *outputs_.virials, faults});
  }

  ForceTotals finish(const Exec& exec) override {
    if (!has_tallies()) return {};
    const ProfilingRegion region("potentia::meam::totals");
    const auto threads = threads_for_atoms(rows_.owned);
    const CollectTallies collect{tallies_.data(), slots_, rows_.owned, *outputs_.energies, outputs_.add};
    ForceTotals totals;
    if (!outputs_.energy && !outputs_.virial) {
      for_each("potentia::meam::collect", exec, sites_.size(), collect);
      return totals;
    }
    const auto sums = reduce<EnergyAndVirial>("potentia::meam::collect", exec, sites_.size(), collect);
    if (outputs_.energy) totals.energy = sums[0];
    if (outputs_.virial) std::copy_n(&sums[1], 6, totals.virial.begin());
    return totals;
  }

  ForceStatus check(const Exec& exec) override {
    const auto threads = threads_for_atoms(rows_.owned);
    traversal_.adapt(exec);
    faults_.read(exec);
    return {};
  }

 private:
  bool has_tallies() const { return outputs_.energy || outputs_.virial || outputs_.energies; }

  /// The pair functions follow from nearly all parameters, but for those of the embedding and of screening.
  static std::string fingerprint_of(const Tables& tables, const TypeMap& types) {
    std::vector<double> values{tables.cutoff, tables.cutoff_width, static_cast<double>(tables.rules.weighting),
                               static_cast<double>(tables.rules.is_linear_below_zero), tables.rules.smoothing};
    for (const AtomicDensity& a : tables.densities)
      values.insert(values.end(), {a.scale, a.re, a.beta[0], a.beta[1], a.beta[2], a.beta[3]});
    for (const EmbeddingTerms& a : tables.embeddings)
      values.insert(values.end(), {a.strength, a.t[0], a.t[1], a.t[2], static_cast<double>(a.ibar), a.background,
                                   static_cast<double>(a.mixes_background)});
    for (const ScreeningLimits& limits : tables.screening) values.insert(values.end(), {limits.c_min, limits.c_max});
    for (const std::vector<double>& function : tables.pair_functions)
      values.insert(values.end(), function.begin(), function.end());
    return concatenate("meam ", sizeof(Real), ' ', joined(types.element_of_type), ' ', hash_of(values));
  }

  double reach_;
  std::string fingerprint_;
  TableStorage<Exec, Real> tables_;
  FaultLog<Exec> faults_;
  std::conditional_t<vector_form<Exec>, HostTraversal<Exec, Real>, DeviceTraversal<Exec, Real>> traversal_;
  Buffer<Exec, int> element_of_type_{"potentia::meam::element_of_type"};
  Buffer<Exec, Site> sites_{"potentia::meam::sites"};
  Buffer<Exec, EnergyAndVirial> tallies_{"potentia::meam::tallies"};

  // Of the present evaluation.
  NeighborRows rows_;
  neighbors::AtomSlots slots_;
  neighbors::Positions positions_;
  Array<const int*> types_;
  ForceOutputs<Exec> outputs_;
  const Index* ids_ = nullptr;
};

}  // namespace potentia::detail::meam
