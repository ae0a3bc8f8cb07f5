// What Potentia knows of REBOUND: where its simulation keeps the fields that matter, and which settings are refused.
#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace potentia::rebound {

/// The part of a reb_particle that gravity uses.
struct Particle {
  std::array<double, 3> position, velocity, acceleration;
  double mass;
  std::array<std::byte, 32> rest;
};

/// Values of the fields `gravity`, `gravity_ignore_terms` and `status`.
constexpr int basic_gravity = 1, custom_gravity = 7;
constexpr int ignores_pair_0_1 = 1, ignores_particle_0 = 2;
constexpr int success = 0, generic_error = 1;

using Callback = void (*)(void* simulation);
using IntegratorCall = void (*)(void* simulation, void* state);

/// A reb_simulation, with REBOUND's names for its fields. Use it only after require_known_layout().
class Simulation {
 public:
  explicit Simulation(void* address) : address_(address) {}

  void* address() const { return address_; }

  double G() const { return at<double>(8); }
  double softening() const { return at<double>(16); }
  std::size_t N() const { return at<std::size_t>(72); }
  Particle* particles() const { return at<Particle*>(88); }
  std::size_t N_var() const { return at<std::size_t>(112); }
  /// The largest size_t if all particles are active.
  std::size_t N_active() const { return at<std::size_t>(144); }
  int testparticle_type() const { return at<int>(152); }
  int& status() const { return at<int>(216); }
  int gravity_ignore_terms() const { return at<int>(228); }
  std::array<int, 3> N_ghost() const { return at<std::array<int, 3>>(408); }
  const char* integrator_name() const { return at<const char*>(616); }
  IntegratorCall& integrator_step() const { return at<IntegratorCall>(632); }
  IntegratorCall& integrator_synchronize() const { return at<IntegratorCall>(640); }
  int& gravity() const { return at<int>(700); }
  Callback& gravity_custom() const { return at<Callback>(704); }
  Callback additional_forces() const { return at<Callback>(736); }

  /// Active particles come first, and act on all others.
  bool is_active(std::size_t i) const { return i < N_active(); }
  bool acts_on_active(std::size_t i) const { return is_active(i) || testparticle_type() != 0; }

 private:
  template <class T>
  T& at(std::size_t offset) const {
    return *reinterpret_cast<T*>(static_cast<std::byte*>(address_) + offset);
  }

  void* address_;
};

/// Throws unless the offsets above hold for a REBOUND of this version, whose simulation has this size.
void require_known_layout(const std::string& version, std::size_t simulation_size);

/// Throws for settings and particles with which Potentia would not give REBOUND's own forces.
void require_supported(const Simulation& simulation);

}  // namespace potentia::rebound
