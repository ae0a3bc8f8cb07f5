#include <c/boundary.hpp>

#include <rebound/attachment.hpp>
#include <runtime/prepared_sources.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct Sums : Resource {
  Gravity<Exec> gravity;
  Staging staging;
  explicit Sums(const GravityOptions& options) : gravity(options) {}
};

using Prepared = runtime::PreparedSources;

void* simulation_of(reb_simulation* simulation) {
  if (simulation == nullptr) fail("the simulation is null");
  return simulation;
}

/// Those of the arrays that are not null.
Gravity<Exec>::Field field_of(Arguments& a, Index count, double* potential, double* acceleration, double* jerk) {
  Gravity<Exec>::Field out;
  if (potential != nullptr) out.potential = a.out("potential", potential, count);
  if (acceleration != nullptr) out.acceleration = a.out("acceleration", acceleration, count, 3);
  if (jerk != nullptr) out.jerk = a.out("jerk", jerk, count, 3);
  return out;
}

}  // namespace

int potentia_gravity_create(potentia_gravity** gravity, double G, double softening, int precision) {
  return create(__func__, gravity, [&] {
    return std::make_unique<Sums>(gravity_options(G, softening, precision, POTENTIA_METHOD_DIRECT, 0));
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
    const auto out = field_of(a, count, potential, acceleration, jerk);
    if (targets == nullptr && count == n)
      s.gravity.field(queue(), particles, out);
    else
      s.gravity.field_on(queue(), particles, a.in("targets", targets, count), out);
  });
}

int potentia_sources_create(potentia_sources** sources, double G, double softening, int kernel, int precision,
                            int method, double tolerance) {
  return create(__func__, sources, [&] {
    return std::make_unique<Prepared>(gravity_options(G, softening, precision, method, tolerance, kernel));
  });
}

int potentia_sources_prepare(potentia_sources* sources, int64_t n, const double* mass, const double* position,
                             const double* velocity, const double* softening) {
  return use<Prepared>(__func__, sources,
                       [&](Prepared& p, Arguments&) { p.prepare(n, mass, position, velocity, softening); });
}

int potentia_sources_field(potentia_sources* sources, int64_t count, const int* targets, double* potential,
                           double* acceleration, double* jerk, double* energy) {
  return use<Prepared>(__func__, sources, [&](Prepared& p, Arguments& a) {
    const bool on_all = targets == nullptr && count == p.count();
    if (!on_all && (energy != nullptr || (targets == nullptr && count != 0)))
      fail(energy != nullptr ? "the energy" : "the field on all particles", " needs null targets and a count of ",
           p.count(), ", the number that is prepared");
    const auto out = field_of(a, count, potential, acceleration, jerk);
    if (!on_all)
      p.sources.field_on(queue(), a.in("targets", targets, count), out);
    else if (energy == nullptr)
      p.sources.field(queue(), out);
    else if (out.potential || out.acceleration || out.jerk)
      *energy = p.sources.energy_and_field(queue(), out);
    else
      *energy = p.sources.energy(queue());
  });
}

int potentia_sources_field_at(potentia_sources* sources, int64_t count, const double* position, const double* velocity,
                              const double* softening, double* potential, double* acceleration, double* jerk) {
  return use<Prepared>(__func__, sources, [&](Prepared& p, Arguments& a) {
    Gravity<Exec>::Targets points{a.in("position", position, count, 3)};
    if (velocity != nullptr || count == 0) points.velocity = a.in("velocity", velocity, count, 3);
    if (softening != nullptr) points.softening = a.in("softening", softening, count);
    p.sources.field_at(queue(), points, field_of(a, count, potential, acceleration, jerk));
  });
}

int potentia_sources_regular_field(potentia_sources* sources, int64_t count, const double* position,
                                   const double* velocity, const double* radius2, const double* step, int by_mass,
                                   double* potential, double* acceleration, double* jerk, int64_t width, int* lists) {
  return use<Prepared>(__func__, sources, [&](Prepared& p, Arguments&) {
    p.regular_field({count, position, velocity, radius2, step, by_mass != 0, potential, acceleration, jerk, lists,
                     width, std::max<Index>(width, 1) - 1});
  });
}

int potentia_sources_status(potentia_sources* sources, int* method, int64_t* coincident_pairs) {
  return use<Prepared>(__func__, sources, [&](Prepared& p, Arguments&) {
    if (method != nullptr)
      *method = p.sources.method_used() == GravityMethod::fmm ? POTENTIA_METHOD_FMM : POTENTIA_METHOD_DIRECT;
    if (coincident_pairs != nullptr) *coincident_pairs = p.sources.coincident_pairs(queue());
  });
}

int potentia_rebound_attach_with(reb_simulation* simulation, const char* version, int64_t simulation_size,
                                 void (*report_error)(reb_simulation*, const char*), int method, double tolerance,
                                 int precision) {
  return guard("potentia_rebound_attach", [&] {
    if (version == nullptr || report_error == nullptr) fail("REBOUND's version or its error function is null");
    const rebound::Library library{version, static_cast<std::size_t>(simulation_size),
                                   reinterpret_cast<rebound::ReportError>(report_error)};
    rebound::attach(simulation_of(simulation), library, gravity_options(1, 0, precision, method, tolerance));
  });
}

int potentia_rebound_guard(reb_simulation* simulation) {
  return guard(__func__, [&] {
    if (!rebound::guard(simulation_of(simulation), true)) fail("the simulation is not attached, or is guarded already");
  });
}

int potentia_rebound_detach(reb_simulation* simulation) {
  return guard(__func__, [&] { rebound::detach(simulation_of(simulation)); });
}
