// The execution space Lanes, which runs a GPU's kernels on the host. It is Serial with two changes: kernels take their
// lane form, and teams are as wide as on a GPU. This header must come before those of the kernels.
#pragma once

#include <potentia/core/launch.hpp>

#include "../one_thread.hpp"
#include "team.hpp"

namespace potentia::test {

struct Lanes : OneThread {
  static const char* name() { return "Lanes"; }
};

namespace lanes {

/// The caller's part of a loop that a party shares.
struct Range {
  Party party;
  detail::Index first, end, step;
};

}  // namespace lanes
}  // namespace potentia::test

namespace potentia::detail {

template <>
inline constexpr bool vector_form<test::Lanes> = false;

template <>
struct Teams<test::Lanes> {
  using Member = test::lanes::Member;

  template <class Bounds, class Functor>
  static void launch(const char* label, const test::Lanes& exec, int teams, int threads, int lanes, int scratch,
                     const Functor& functor) {
    const test::lanes::TeamShape shape{threads, lanes, device_warp_size, static_cast<std::size_t>(scratch)};
    for_each(label, exec, teams, [&](Index team) { run_team(static_cast<int>(team), shape, std::cref(functor)); });
  }
};

template <>
struct WarpInstructions<test::Lanes> {
  using Party = test::lanes::Party;

  static std::uint64_t ballot(bool vote) {
    std::uint64_t bits = vote ? 1 : 0;
    meet(Party::warp, &bits, [](void* const* offers, int count, const void* /*context*/) {
      std::uint64_t all = 0;
      for (int lane = 0; lane < count; ++lane) all |= *static_cast<std::uint64_t*>(offers[lane]) << lane;
      for (int lane = 0; lane < count; ++lane) *static_cast<std::uint64_t*>(offers[lane]) = all;
    });
    return bits;
  }

  template <class T>
  static T shuffle(T value, int from) {
    struct Swap {
      T given, taken;
      int from;
    } own{value, value, from};
    meet(Party::warp, &own, [](void* const* offers, int count, const void* /*context*/) {
      const auto of = [&](int lane) { return static_cast<Swap*>(offers[lane]); };
      for (int lane = 0; lane < count; ++lane) of(lane)->taken = of(of(lane)->from & (count - 1))->given;
    });
    return own.taken;
  }

  static void barrier() { meet(Party::warp); }
};

}  // namespace potentia::detail

// The nested parallelism that the kernels use, with the meaning that it has on a GPU.
namespace Kokkos {

inline potentia::test::lanes::Range ThreadVectorRange(const potentia::test::lanes::Member& team, std::int64_t count) {
  return {potentia::test::lanes::Party::thread, team.lane(), count, team.lanes()};
}

inline potentia::test::lanes::Range TeamThreadRange(const potentia::test::lanes::Member& team, std::int64_t count) {
  if (team.lanes() > 1) Kokkos::abort("Lanes has no TeamThreadRange for threads with several vector lanes");
  return {potentia::test::lanes::Party::team, team.team_rank(), count, team.team_size()};
}

template <class Body>
void parallel_for(const potentia::test::lanes::Range& range, const Body& body) {
  for (std::int64_t i = range.first; i < range.end; i += range.step) body(i);
}

/// The result is a reducer, or a value to be summed into.
template <class Body, class Result>
void parallel_reduce(const potentia::test::lanes::Range& range, const Body& body, Result&& result) {
  if constexpr (std::is_reference_v<Result>) {
    std::remove_reference_t<Result> own{};
    parallel_for(range, [&](std::int64_t i) { body(i, own); });
    result = joined(range.party, own, [](auto& into, const auto& from) { into += from; });
  } else {
    typename Result::value_type own;
    result.init(own);
    parallel_for(range, [&](std::int64_t i) { body(i, own); });
    result.reference() = joined(range.party, own, [&](auto& into, const auto& from) { result.join(into, from); });
  }
}

inline const potentia::test::lanes::Member& PerThread(const potentia::test::lanes::Member& team) { return team; }

template <class Body>
void single(const potentia::test::lanes::Member& thread, const Body& body) {
  if (thread.lane() == 0) body();
}

}  // namespace Kokkos
