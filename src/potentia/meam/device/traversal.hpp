// The pass on a device.
//
// A group's workspace lies in scratch, and is only as large as the atoms have needed so far, so that many warps fit.
// An atom with more neighbours than that is set aside for a second launch, whose workspaces lie in global memory.
#pragma once

#include <potentia/meam/device/atom_energy.hpp>

namespace potentia::detail::meam {

/// A warp takes this many consecutive atoms. They share most of their neighbours, and their rows share cache lines.
inline constexpr int atoms_per_team = neighbors::atoms_per_warp;

/// The atoms that were set aside, and what the host learns from them.
struct Overflow {
  enum { count, most_near, counters };
  int* counter;  // [counters]
  int* slots;
};

struct ClearSums {
  Span<std::uint64_t> sums;
  Overflow overflow;
  KOKKOS_FUNCTION void operator()(Index i) const {
    sums(i) = 0;
    if (i == 0) overflow.counter[Overflow::count] = 0;
  }
};

/// The general form also takes the atoms that were set aside, and gives per-atom virials.
template <class Exec, class Real, bool General>
struct DevicePass {
  static constexpr int groups = Group<Exec>::per_warp;
  using Near = GroupNearAtoms<Exec, Real>;

  PassData<Real> data;
  ExactSums sums;
  Overflow overflow;
  int capacity;
  int teams;
  char* workspaces;  // null in the first launch

  static std::size_t scratch(int capacity) { return groups * Near::bytes(capacity) + alignof(Packet<float, 4>); }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Group<Exec> group{Warp<Exec>(team)};
    const bool is_second = General && workspaces != nullptr;
    const Index bytes = Near::bytes(capacity);
    char* memory =
        is_second ? workspaces + team.league_rank() * groups * bytes : team_scratch_of_size<16>(team, groups * bytes);
    Near near(memory + group.number() * bytes, capacity);

    const int items = is_second ? overflow.counter[Overflow::count] : static_cast<int>(data.rows.rows);
    const Index per_team = is_second ? ceil_div(items, teams) : atoms_per_team;
    const auto end = static_cast<int>(lesser<Index>((team.league_rank() + 1) * per_team, items));
    for (Index first = team.league_rank() * per_team; first < end; first += groups) {
      const Index item = first + group.number();
      int slot = item >= end ? -1 : is_second ? overflow.slots[item] : static_cast<int>(item);
      if (slot >= 0 && !data.is_owned(slot)) slot = -1;
      near.collect(group, data, slot);
      if (group.lane() == 0) note_count(slot, near.count, is_second);
      if (near.count > capacity) near.count = 0, slot = is_second ? slot : -1;
      near.sieve(group, data.tables);
      GroupEnergy<Exec, Real, General>{group, data, sums, near, slot}.evaluate();
      group.warp.barrier();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void note_count(int slot, int count, bool is_second) const {
    if (count > overflow.counter[Overflow::most_near])
      Kokkos::atomic_fetch_max(overflow.counter + Overflow::most_near, count);
    if (count <= capacity) return;
    if (is_second)
      data.note(Faults::crowded, slot);
    else
      overflow.slots[Kokkos::atomic_fetch_add(overflow.counter + Overflow::count, 1)] = slot;
  }
};

template <class Exec, class Real>
class DeviceTraversal {
 public:
  /// Returns the sums of all slots.
  ExactSums run(const Exec& exec, const PassData<Real>& data) {
    const Index width = sums_width(data.extras), values = length(data.sites) * width;
    if (counters_.size() == 0) counters_.fill(exec, Overflow::counters, 0);
    const Overflow overflow{counters_.data(), set_aside_.resize(exec, data.rows.rows).data()};
    for_each("potentia::meam::clear", exec, 2 * values, ClearSums{sums_.resize(exec, 2 * values), overflow});
    const ExactSums sums{sums_.data(), sums_.data() + values, width};

    const auto teams = static_cast<int>(ceil_div(data.rows.rows, atoms_per_team));
    if (data.extras == Extras::virials)
      launch(exec, General{data, sums, overflow, capacity_, teams, nullptr}, General::scratch(capacity_));
    else
      launch(exec, Usual{data, sums, overflow, capacity_, teams, nullptr}, Usual::scratch(capacity_));

    // No row is longer than the list's capacity. These workspaces get about 256 bytes for each atom, up to 256 MB.
    const int longest = rounded(lesser<Index>(data.rows.capacity, Faults::most_within_reach));
    const Index bytes = Index{General::groups} * General::Near::bytes(longest);
    const Index more_teams = lesser<Index>(ceil_div(256 * lesser<Index>(data.rows.rows, 1 << 20), bytes), 2048);
    char* workspaces = workspaces_.resize(exec, more_teams * bytes).data();
    if (longest > capacity_)
      launch(exec, General{data, sums, overflow, longest, static_cast<int>(more_teams), workspaces}, 0);
    return sums;
  }

  /// Fits the scratch to the atoms since the last call. It changes only the speed. Waits.
  void adapt(const Exec& exec) {
    const int most = counters_.size() > 0 ? counters_.to_host(exec)[Overflow::most_near] : 0;
    if (most == 0) return;
    capacity_ = rounded(lesser(most + 1, Faults::most_within_reach));
    while (Usual::scratch(capacity_) > most_scratch) capacity_ -= 4;
    counters_.fill(exec, Overflow::counters, 0);
  }

 private:
  using Usual = DevicePass<Exec, Real, false>;
  using General = DevicePass<Exec, Real, true>;
  static constexpr int resident_warps = 16;
  static constexpr std::size_t most_scratch = 45000;  // for a team; that holds 140 atoms for each of four groups

  static int rounded(Index count) { return static_cast<int>(ceil_div(count, 4) * 4); }

  template <class Pass>
  static void launch(const Exec& exec, const Pass& pass, std::size_t scratch) {
    for_each_warp<resident_warps>("potentia::meam::atoms", exec, pass.teams, pass, scratch);
  }

  int capacity_ = 48;
  Buffer<Exec, std::uint64_t> sums_{"potentia::meam::sums"};
  Buffer<Exec, int> counters_{"potentia::meam::counters"}, set_aside_{"potentia::meam::set_aside"};
  Buffer<Exec, char> workspaces_{"potentia::meam::workspaces"};
};

}  // namespace potentia::detail::meam
