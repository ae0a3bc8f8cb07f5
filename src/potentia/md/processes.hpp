// The processes that share a system, as a driver sees them. This class serves a single process, and
// mpi/md/dynamics.cpp derives the one for several.
#pragma once

#include <potentia/forces/force_field.hpp>
#include <potentia/md/atoms.hpp>
#include <potentia/md/kinds.hpp>

#include <functional>
#include <memory>

namespace potentia::detail::md {

template <class Exec>
class System;

/// All that processes combine in one exchange.
struct Reduction {
  Sums<double, 25> sums;
  double largest[2] = {};
  FirstRow first;

  void merge(const Reduction& other) {
    sums.merge(other.sums);
    for (int k = 0; k < 2; ++k) largest[k] = greater(largest[k], other.largest[k]);
    first.merge(other.first);
  }
};

template <class Exec>
class Processes {
 public:
  virtual ~Processes() = default;

  /// Runs the work on every process. Whatever one of them throws, all throw. Make the calls below only from such work.
  virtual void together(const std::function<void()>& work) { work(); }
  /// Runs work that does not communicate. An error in it may be thrown only at the next exchange.
  virtual void attempt(const std::function<void()>& work) { work(); }
  /// together() without its last exchange, for a caller that handles errors itself. The work's own last exchange must
  /// come after all that can throw.
  template <class Work>
  void sharing_errors(const Work& work) {
    try {
      work();
    } catch (...) {
      together([] { throw; });
    }
  }
  /// Throws unless all processes describe an argument in the same words.
  virtual void require_same(const char* /*function*/, const char* /*what*/, const std::string& /*description*/) {}

  virtual Reduction merged(const Reduction& own) { return own; }
  virtual std::vector<AtomKind> from_all(const std::vector<AtomKind>& own) { return own; }
  /// The sum of the values of the processes before this one.
  virtual Index sum_before(Index /*own*/) { return 0; }

  /// Until its first evaluation the system holds the share in its order.
  virtual std::unique_ptr<System<Exec>> make_system(const Exec& exec, std::unique_ptr<ForceField<Exec>> field,
                                                    const Structure& share, double skin);

  template <int N>
  Sums<double, N> sum(Sums<double, N> values) {
    Reduction own;
    static_assert(sizeof(values) <= sizeof(own.sums));
    std::copy_n(values.value, N, own.sums.value);
    std::copy_n(merged(own).sums.value, N, values.value);
    return values;
  }
};

}  // namespace potentia::detail::md
