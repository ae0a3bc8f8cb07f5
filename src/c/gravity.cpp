#include <c/boundary.hpp>

#include <potentia/gravity.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct Sums : Resource {
  Gravity<Exec> gravity;
  Staging staging;
  explicit Sums(const GravityOptions& options) : gravity(options) {}
};

}  // namespace

int potentia_gravity_create(potentia_gravity** gravity, double G, double softening, int precision) {
  return create(__func__, gravity, [&] {
    return std::make_unique<Sums>(GravityOptions{
        G, softening, is_reduced(precision) ? GravityPrecision::fast : GravityPrecision::double_precision});
  });
}

int potentia_gravity_energy(potentia_gravity* gravity, int64_t n, const double* mass, const double* position,
                            double* energy) {
  return use<Sums>(__func__, gravity, [&](Sums& s, Arguments& a) {
    double& result = required("energy", energy);
    result = s.gravity.energy(queue(), {a.in("mass", mass, n), a.in("position", position, n, 3)});
  });
}

int potentia_gravity_field(potentia_gravity* gravity, int64_t n, const double* mass, const double* position,
                           const double* velocity, int64_t count, const int* targets, double* potential,
                           double* acceleration, double* jerk) {
  return use<Sums>(__func__, gravity, [&](Sums& s, Arguments& a) {
    Gravity<Exec>::Particles particles{a.in("mass", mass, n), a.in("position", position, n, 3)};
    if (jerk != nullptr) particles.velocity = a.in("velocity", velocity, n, 3);
    Gravity<Exec>::Field out;
    if (potential != nullptr) out.potential = a.out("potential", potential, count);
    if (acceleration != nullptr) out.acceleration = a.out("acceleration", acceleration, count, 3);
    if (jerk != nullptr) out.jerk = a.out("jerk", jerk, count, 3);
    if (targets == nullptr && count == n)
      s.gravity.field(queue(), particles, out);
    else
      s.gravity.field_on(queue(), particles, a.in("targets", targets, count), out);
  });
}
