// Checks the caller's arrays, and holds the sources that the traversals share.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/gravity.hpp>
#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

/// The part that Particles and Targets have in common.
template <class Given>
Bodies points_of(const char* function, const GravityOptions& options, const Given& given, bool moving) {
  const Index n = length(*given.position);
  require_shape(function, "position", *given.position, {n, 3});
  if (given.softening) require_shape(function, "softening", *given.softening, {n});
  if (moving && !given.velocity) fail("potentia::", function, ": the jerk needs velocities");
  if (given.velocity) require_shape(function, "velocity", *given.velocity, {n, 3});
  Bodies bodies;
  bodies.position = *given.position;
  bodies.softening = *given.softening;
  if (moving) bodies.velocity = *given.velocity;
  bodies.common_softening = options.softening;
  bodies.spline = options.kernel == GravityKernel::spline;
  return bodies;
}

/// Waits.
template <class Exec>
Checked checked(const Exec& exec, const char* function, const char* noun, const Bodies& bodies) {
  const auto result = reduce<InputSummary>("potentia::gravity::survey", exec, bodies.count(), CheckBodies{bodies});
  constexpr const char* causes[] = {"mass is negative or not finite", "position is not finite",
                                    "velocity is not finite", "softening is negative or not finite",
                                    "index is out of range"};
  if (result.fault.found())
    fail("potentia::", function, ": ", noun, " ", result.fault.row / InputSummary::faults, ": its ",
         causes[result.fault.row % InputSummary::faults]);
  return {bodies, result};
}

/// Copies particles into rows of mass and position, and then velocity and softening if they have them.
struct CopyParticles {
  Bodies from;
  int width;
  Span<double> rows;

  KOKKOS_FUNCTION void operator()(Index i) const {
    double* row = &rows(i * width);
    row[0] = from.mass(i);
    for (int c = 0; c < 3; ++c) {
      row[1 + c] = from.position(i, c);
      if (length(from.velocity) > 0) row[4 + c] = from.velocity(i, c);
    }
    if (length(from.softening) > 0) row[width - 1] = from.softening(i);
  }
};

template <class Exec>
class Sources {
 public:
  using Particles = typename Gravity<Exec>::Particles;

  explicit Sources(const GravityOptions& options) : options_(options) {}

  /// Refers to the caller's arrays, for the length of one call.
  void borrow(const Exec& exec, const char* function, const Particles& given, bool moving) {
    clear();
    Bodies bodies = points_of(function, options_, given, moving);
    require_shape(function, "mass", *given.mass, {bodies.count()});
    bodies.mass = *given.mass;
    particles_ = checked(exec, function, "particle", bodies);
  }

  /// Keeps a copy. Waits for it.
  void copy(const Exec& exec, const char* function, const Particles& given) {
    borrow(exec, function, given, bool(given.velocity));
    Checked own = particles_;
    clear();
    Bodies& b = own.bodies;
    const Index n = b.count();
    if (n == 0) return;
    const int width = 4 + (given.velocity ? 3 : 0) + (given.softening ? 1 : 0);
    for_each("potentia::gravity::copy", exec, n, CopyParticles{b, width, rows_.resize(exec, n * width)});
    wait_for(exec);
    const Kokkos::LayoutStride column(n, width), triple(n, width, 3, 1);
    b.mass = Array<const double*>(rows_.data(), column);
    b.position = Array<const double**>(rows_.data() + 1, triple);
    if (given.velocity) b.velocity = Array<const double**>(rows_.data() + 4, triple);
    if (given.softening) b.softening = Array<const double*>(rows_.data() + width - 1, column);
    particles_ = own;
  }

  const Checked& particles() const { return particles_; }
  bool is_copy() const { return rows_.size() > 0; }
  /// Changes whenever the particles do.
  Index generation() const { return generation_; }

 private:
  void clear() {
    particles_ = {};
    ++generation_;
  }

  const GravityOptions& options_;
  Checked particles_;
  Index generation_ = 0;
  Buffer<Exec, double> rows_{"potentia::gravity::particles"};
};

}  // namespace potentia::detail::gravity
