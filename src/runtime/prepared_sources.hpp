// GravitySources for arrays that are given by pointers. An integrator calls these in every block step, so they spend as
// little time as they can on moving the arrays.
#pragma once

#include <potentia/gravity.hpp>
#include <runtime/pinned_inputs.hpp>

namespace potentia::runtime {

/// The arguments of GravitySources::regular_field. Outputs other than the lists may be null.
struct RegularCall {
  Index count;
  const double *position, *velocity, *radius2, *step;
  bool by_mass;
  double *potential, *acceleration, *jerk;
  int* lists;  ///< [count][width]: the number of neighbours, and then at most `room` of their indices
  Index width, room;
};

class PreparedSources : public Resource {
 public:
  GravitySources<Exec> sources;
  Staging staging;

  explicit PreparedSources(const GravityOptions& options) : sources(options) {}

  Index count() const { return count_; }

  /// The velocity and the softening may be null. After a failure no particles are left.
  void prepare(Index n, const double* mass, const double* position, const double* velocity, const double* softening) {
    const auto take = [&](Index count) {
      inputs_.clear();
      Gravity<Exec>::Particles particles{inputs_.add("mass", mass, count), inputs_.add("position", position, count, 3)};
      if (velocity != nullptr || count == 0) particles.velocity = inputs_.add("velocity", velocity, count, 3);
      if (softening != nullptr) particles.softening = inputs_.add("softening", softening, count);
      inputs_.send();
      sources.prepare(queue(), particles);
      count_ = count;
    };
    try {
      take(n);
    } catch (...) {
      detail::wait_for(queue());
      take(0);  // also for arguments that are refused before the sources see them
      throw;
    }
  }

  void regular_field(const RegularCall& call) {
    const Index n = call.count;
    inputs_.clear();
    const GravitySources<Exec>::Spheres spheres{
        inputs_.add("position", call.position, n, 3), inputs_.add("velocity", call.velocity, n, 3),
        inputs_.add("radius2", call.radius2, n), inputs_.add("step", call.step, n), call.by_mass};
    inputs_.send();
    checked_size("lists", call.lists, {n, call.width});
    if (call.room < 0 || call.room >= call.width)
      detail::fail("a row of the lists has ", call.width, " places, but needs one for the count");

    const Output<double> potential = potential_.place(call.potential, n),
                         acceleration = acceleration_.place(call.acceleration, 3 * n),
                         jerk = jerk_.place(call.jerk, 3 * n);
    const Output<int> lists = lists_.place(call.lists, n * call.width);
    Gravity<Exec>::Field out;
    if (call.potential != nullptr) out.potential = row_major_view(potential.written, n);
    if (call.acceleration != nullptr) out.acceleration = row_major_view(acceleration.written, n, 3);
    if (call.jerk != nullptr) out.jerk = row_major_view(jerk.written, n, 3);
    if (n == 0) return sources.regular_field(queue(), spheres, out, {row_major_view(lists.written, 0), {}});
    const auto rows = row_major_view(lists.written, n, call.width);
    sources.regular_field(queue(), spheres, out,
                          {Kokkos::subview(rows, Kokkos::ALL, 0),
                           Kokkos::subview(rows, Kokkos::ALL, Kokkos::pair<Index, Index>(1, 1 + call.room))});

    constexpr Index typical_bytes = 512;
    if (potential.is_staged() || acceleration.is_staged() || jerk.is_staged() || lists.is_staged())
      copy_parts(n, n * typical_bytes, [&](Index i) {
        potential.deliver(i, 1), acceleration.deliver(3 * i, 3), jerk.deliver(3 * i, 3);
        if (lists.is_staged())
          lists.deliver(i * call.width, 1 + detail::lesser<Index>(lists.written[i * call.width], call.room));
      });
  }

 private:
  /// The GPU writes an output for the host straight into pinned memory.
  template <class T>
  struct Output {
    T *wanted, *written;
    bool is_staged() const { return wanted != written; }
    void deliver(Index first, Index count) const {
      if (is_staged()) std::memcpy(wanted + first, written + first, count * sizeof(T));
    }
  };
  template <class T>
  struct OutputRoom {
    Pinned<T> pinned{"potentia::pinned"};
    Output<T> place(T* wanted, Index size) {
      return {wanted, wanted == nullptr || is_usable(wanted) ? wanted : pinned.resize(queue(), size).data()};
    }
  };

  Index count_ = 0;
  PinnedInputs inputs_;
  OutputRoom<double> potential_, acceleration_, jerk_;
  OutputRoom<int> lists_;
};

}  // namespace potentia::runtime
