// Launches the two passes on a device.
#pragma once

#include <potentia/eam/device/close_pairs.hpp>
#include <potentia/eam/device/full_list.hpp>
#include <potentia/eam/device/half_list.hpp>

namespace potentia::detail::eam {

template <class Exec, class Model, class Real>
class DeviceTraversal {
 public:
  using Data = PassData<false, Model, Real>;

  /// With a full list a pass completes each atom itself: it embeds it, or stores its force.
  static bool completes_atoms(const NeighborRows& rows) { return rows.listing == PairListing::full; }

  Real* sums() const { return sums_.data(); }
  Real* tallies() const { return tallies_.data(); }

  void densities(const Exec& exec, Data data, AtomRange range, bool /*energy_expected*/) {
    const char* label = "potentia::eam::densities";
    const Index values = data.sites.size * sums_stride<Model, Real>;
    if (completes_atoms(data.rows)) {
      data.sums = sums_.resize(exec, values).data();
      masks_.resize(exec, data.rows.rows * lanes);
      has_close_.resize(exec, data.zbl.outer2 > 0 ? masks_.size() : 0);
      if (data.tables.elements > 1)
        launch<FullListDensities<Model, Real, true>>(label, exec, data, range, *has_close_);
      else
        launch<FullListDensities<Model, Real, false>>(label, exec, data, range, *has_close_);
    } else {
      data.sums = sums_.fill(exec, values, 0).data();
      for_each(label, exec, data.rows.rows, HalfListDensities<Model, Real>{{data}});
    }
  }

  template <int Kind>
  void forces(const Exec& exec, Data data, AtomRange range, const ForceOutput& output) {
    const char* label = "potentia::eam::forces";
    if (completes_atoms(data.rows)) {
      data.tallies = tallies_.resize(exec, Kind == forces_only ? 0 : data.rows.rows * 4 * tally_quads(Kind)).data();
      if (data.tables.elements > 1)
        launch<FullListForces<Model, Real, true, Kind>>(label, exec, data, range, output);
      else
        launch<FullListForces<Model, Real, false, Kind>>(label, exec, data, range, output);
      if (has_close_.size() > 0)
        for_each("potentia::eam::zbl", exec, data.rows.rows,
                 AddClosePairs<Model, Real>{data, *has_close_, range, Tally(Kind), {output.forces, true}});
    } else {
      data.tallies = tallies_.fill(exec, data.sites.size * 4 * tally_quads(Kind), 0).data();
      for_each(label, exec, data.rows.rows, HalfListForces<Model, Real>{{data}, Tally(Kind)});
    }
  }

 private:
  template <class Kernel, class... Rest>
  void launch(const char* label, const Exec& exec, const Data& data, AtomRange range, const Rest&... rest) const {
    if (range.end == range.first) return;
    for_each_team<Kernel::threads, lanes, Kernel::resident>(
        label, exec, ceil_div(data.rows.rows, Kernel::threads),
        Kernel{{data, *masks_, static_cast<int>(range.first), static_cast<int>(range.end - range.first)}, rest...});
  }

  Buffer<Exec, Real> sums_{"potentia::eam::sums"}, tallies_{"potentia::eam::tallies"};
  Buffer<Exec, Mask> masks_{"potentia::eam::masks"};
  Buffer<Exec, std::uint8_t> has_close_{"potentia::eam::has_close"};
};

}  // namespace potentia::detail::eam
