// The atoms' velocities: their start, their degrees of freedom, and the motion of their centre of mass.
#pragma once

#include <potentia/md/simulation.hpp>
#include <potentia/md/verlet.hpp>

namespace potentia::detail::md {

template <class Exec>
class Velocities {
 public:
  /// They start at zero.
  Velocities(const Exec& exec, const Simulation<Exec>& simulation)
      : simulation_(simulation),
        system_(simulation.system()),
        v_(system_.atoms.template carry<double>(exec, "potentia::md::velocities")) {}

  Atoms atoms() const {
    const AtomArrays<Exec>& a = system_.atoms;
    return {a.flat(a.x), *v_, a.flat(a.f), *a.types, simulation_.mobilities(), *a.ids};
  }

  /// The degrees of freedom along x, y and z. Each fixed atom takes one away. Along an axis with no fixed atom, a
  /// conserved total momentum takes one away.
  Vec3 freedoms(bool keeps_momentum) const {
    Vec3 counts{};
    for (int c = 0; c < 3; ++c)
      counts[c] = greater(
          simulation_.atom_count() - (is_unanchored(c) && keeps_momentum ? 1 : simulation_.fixed_count(c)), 0.0);
    return counts;
  }

  /// Draws velocities at exactly that temperature, and without total momentum.
  void draw(const Exec& exec, double temperature, std::uint64_t seed) {
    using Draw = DrawVelocities;
    const double count = dot(freedoms(true), {1, 1, 1});
    if (count == 0) return;
    const auto sum = system_.processes.sum(reduce<Draw::Total>("potentia::md::draw_velocities", exec,
                                                               system_.atoms.count, Draw{atoms(), Noise(seed, -1)}));
    Vec3 drift{};
    double mass = 0;  // of all atoms, if there is any drift
    for (int c = 0; c < 3; ++c) {
      if (!is_unanchored(c)) continue;
      mass = sum[Draw::mass + c];
      drift[c] = sum[Draw::momentum + c] * (1 / mass);
    }
    const double twice_kinetic = sum[Draw::twice_kinetic] - mass * dot(drift, drift);
    shift(exec, *v_, drift, std::sqrt(count * boltzmann * temperature / twice_kinetic));
  }

  /// Takes the share's velocities or momenta. It must come before the system's first evaluation.
  void take(const Exec& exec, const Structure& share) {
    std::vector<Vec3> velocities(share.positions.size());
    for (std::size_t i = 0; i < velocities.size(); ++i) velocities[i] = simulation_.velocity_in(share, i);
    copy_bytes<typename Exec::memory_space, Kokkos::HostSpace>(exec, (*v_).data(), velocities.data(),
                                                               velocities.size() * sizeof(Vec3));
    wait_for(exec);
  }

  /// Stops the centre of mass along the axes without fixed atoms, and takes it back to `home` if there is one.
  /// Returns where it then is.
  Vec3 hold_center(const Exec& exec, const std::optional<Vec3>& home) {
    const auto sum =
        system_.processes.sum(reduce<SumMoments::Total>("potentia::md::sum_moments", exec, system_.atoms.count,
                                                        SumMoments{atoms(), *system_.atoms.images, system_.lattice()}));
    Vec3 center{}, offset{}, drift{};
    for (int c = 0; c < 3; ++c) {
      const double mass = sum[SumMoments::mass + c];
      if (mass > 0) center[c] = sum[SumMoments::position + c] / mass;
      if (mass == 0 || !is_unanchored(c)) continue;
      drift[c] = sum[SumMoments::velocity + c] / mass;
      if (home) offset[c] = center[c] - (*home)[c];
    }
    shift(exec, *v_, drift);
    shift(exec, atoms().x, offset);
    return home.value_or(center);
  }

  std::vector<Vec3> in_first_order(const Exec& exec) const {
    return system_.template in_first_order<Vec3>(exec, (*v_).data());
  }

 private:
  bool is_unanchored(int axis) const { return simulation_.fixed_count(axis) == 0; }

  void shift(const Exec& exec, Span<double> vectors, const Vec3& by, double scale = 1) {
    for_each("potentia::md::shift_vectors", exec, system_.atoms.count,
             ShiftVectors{vectors, {by[0], by[1], by[2]}, scale});
  }

  const Simulation<Exec>& simulation_;
  System<Exec>& system_;
  Carried<Exec, double> v_;
};

}  // namespace potentia::detail::md
