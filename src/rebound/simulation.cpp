#include <rebound/simulation.hpp>

#include <potentia/core/error.hpp>

#include <cmath>
#include <string_view>
#include <utility>

namespace potentia::rebound {

using detail::fail;

void require_known_layout(const std::string& version, std::size_t simulation_size) {
  const auto starts_with = [&](const char* series) { return version.rfind(series, 0) == 0; };
  if (!starts_with("5.0.") && !starts_with("5.1.") && !starts_with("5.2."))
    fail("this is REBOUND ", version, ", but Potentia knows only the layout of versions 5.0 to 5.2",
         starts_with("3.") || starts_with("4.") ? "; those before 5.0 have no custom gravity" : "");
  constexpr std::size_t known_size = 816;
  if (simulation_size != known_size)
    fail("a simulation of this REBOUND ", version, " has ", simulation_size,
         " bytes, but Potentia knows only the layout with ", known_size, ", of a 64-bit build without MPI");
}

void require_supported(const Simulation& simulation) {
  if (simulation.N_ghost() != std::array{0, 0, 0})
    fail("ghost boxes are not supported, since Potentia sums no periodic images");
  if (simulation.N_var() != 0) fail("variational particles, which MEGNO also needs, are not supported");
  constexpr std::pair<std::string_view, const char*> with_own_gravity[] = {
      {"mercurius", "MERCURIUS"}, {"trace", "TRACE"}, {"eos", "EOS"}, {"whfast512", "WHFast512"}};
  for (const auto& [name, title] : with_own_gravity)
    if (name == simulation.integrator_name())
      fail("the integrator ", title, " is not supported, since it computes its own gravity");
  if (!std::isfinite(simulation.G()) || !std::isfinite(simulation.softening()))
    fail("G is ", simulation.G(), " and the softening is ", simulation.softening(), ", expected finite numbers");

  for (std::size_t i = 0; i < simulation.N(); ++i) {
    const Particle& particle = simulation.particles()[i];
    for (const double coordinate : particle.position)
      if (!std::isfinite(coordinate)) fail("the position of particle ", i, " is not finite");
    if (simulation.acts_on_active(i) && (!std::isfinite(particle.mass) || particle.mass < 0))
      fail("the mass of particle ", i, " is ", particle.mass, ", expected a finite number that is not negative");
  }
}

}  // namespace potentia::rebound
