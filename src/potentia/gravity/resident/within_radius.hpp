// Lists the resident sources that lie within each target's radius.
#pragma once

#include <potentia/gravity/resident/block.hpp>

namespace potentia::detail::gravity {

/// A warp takes a target. Without `labels` it counts; with them it writes from the target's first place on.
template <class Exec>
struct FindWithinRadius {
  MovingSources sources;
  double time;
  const MovingPoint* targets;
  const double* radius2;
  Index* places;
  int* labels;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Warp<Exec> warp(team);
    const int t = team.league_rank();
    const MovingPoint target = targets[t];
    int found = 0;
    for (int first = 0; first < sources.count; first += warp.size) {
      const Orbit source = sources.load(lesser(first + warp.lane(), sources.count - 1));
      const MovingPoint p = sources.predicted(source, time);
      double r2 = 0;
      for (int c = 0; c < 3; ++c) r2 += (p.x[c] - target.x[c]) * (p.x[c] - target.x[c]);
      const bool is_within =
          first + warp.lane() < sources.count && source.mass >= 0 && p.label != target.label && r2 <= radius2[t];
      const int place = warp.place(is_within, found);
      if (is_within && labels != nullptr) labels[places[t] + place] = p.label;
    }
    if (labels == nullptr && warp.lane() == 0) places[t] = found;
  }
};

/// Target t has the labels from first[t] to first[t + 1], in the order of their sources.
struct LabelLists {
  std::vector<Index> first;
  std::vector<int> labels;
};

template <class Exec>
class WithinRadius {
 public:
  /// There is a target for each squared radius. Waits.
  LabelLists find(const Exec& exec, const MovingSources& sources, double time, const MovingPoint* targets,
                  const std::vector<double>& radius2) {
    const char* label = "potentia::gravity::resident::within_radius";
    const auto n = static_cast<Index>(radius2.size());
    FindWithinRadius<Exec> kernel{
        sources, time, targets, radius2_.assign(exec, radius2).data(), places_.fill(exec, n + 1, 0).data(), nullptr};
    for_each_warp(label, exec, n, kernel, 0);
    exclusive_scan(label, exec, *places_);
    LabelLists lists{places_.to_host(exec), {}};
    if (lists.first.back() == 0) return lists;
    kernel.labels = labels_.resize(exec, lists.first.back()).data();
    for_each_warp(label, exec, n, kernel, 0);
    lists.labels = labels_.to_host(exec);
    return lists;
  }

 private:
  Buffer<Exec, double> radius2_{"potentia::gravity::radii"};
  Buffer<Exec, Index> places_{"potentia::gravity::list_places"};
  Buffer<Exec, int> labels_{"potentia::gravity::listed_labels"};
};

}  // namespace potentia::detail::gravity
