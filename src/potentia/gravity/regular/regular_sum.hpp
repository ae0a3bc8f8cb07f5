// The traversal that splits each target's sources into its neighbours and the rest.
//
// The sources keep the caller's order, since they change with every block step and the lists must ascend. A first pass
// in floats sums the pairs that are surely no neighbours and well resolved, and marks every other pair with a bit. A
// second pass visits those few near pairs in double, and either lists the source or adds its force.
#pragma once

#include <potentia/core/alarm.hpp>
#include <potentia/gravity.hpp>
#include <potentia/gravity/regular/float_sources.hpp>
#include <potentia/gravity/regular/spheres.hpp>
#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

/// Indices are ints, and the sources are padded.
inline constexpr Index most_regular_sources = 2000000000;

/// The caller's arrays and constant of gravity. Arrays that are not wanted are empty.
struct RegularOutput {
  Array<double*> potential;
  Array<double**> acceleration, jerk;
  Array<int*> count;
  Array<int**> index;
  Factor G;
};

/// The potential, acceleration and jerk from one share of the sources, all negated.
using PartialSum = Packet<float, 8>;

template <class Exec>
class RegularSum {
 public:
  explicit RegularSum(const GravityOptions& options) : options_(options) {}

  /// Keeps what it has made of the sources for as long as their generation stays the same. Waits.
  void field(const Exec& exec, const char* function, const SourceRows& sources, Index generation,
             const SphereArrays& targets, const RegularOutput& out);
  /// Those that the last call left out. Waits.
  Index coincident_pairs(const Exec& exec) const;

 private:
  void prepare(const Exec& exec, const SourceRows& sources, bool in_floats);

  const GravityOptions& options_;
  Index prepared_generation_ = -1;
  HostAlarm<Exec> bad_target_;
  Buffer<Exec, Frame> frame_{"potentia::gravity::frame"};
  Buffer<Exec, float> floats_{"potentia::gravity::float_sources"};
  Buffer<Exec, std::uint32_t> outliers_{"potentia::gravity::outliers"};
  Buffer<Exec, Sphere> spheres_{"potentia::gravity::spheres"};
  Buffer<Exec, std::uint32_t> near_{"potentia::gravity::near_bits"};
  Buffer<Exec, std::uint32_t> occupied_{"potentia::gravity::occupied_words"};
  Buffer<Exec, PartialSum> partial_{"potentia::gravity::partial_sums"};
  Buffer<Exec, std::uint64_t> coincident_{"potentia::gravity::coincident"};
};

}  // namespace potentia::detail::gravity
