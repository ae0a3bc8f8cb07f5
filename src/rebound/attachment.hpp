// Potentia as the custom gravity of a REBOUND simulation. The C and Python fronts both use these calls.
#pragma once

#include <potentia/gravity.hpp>

#include <string>

namespace potentia::rebound {

using ReportError = void (*)(void* simulation, const char* message);

/// The REBOUND that owns a simulation.
struct Library {
  std::string version;
  std::size_t simulation_size;
  ReportError report_error;  ///< reb_simulation_error
};

/// Of the options it takes the method, the tolerance and the precision. If it throws, the simulation is as it was.
/// An attachment needs no keeping alive and no freeing. Only within runtime::call().
void attach(void* simulation, const Library& library, const GravityOptions& options);
/// Attaches a copy as the original is attached.
void attach_like(void* copy, void* original);
/// Gives an attached simulation REBOUND's basic gravity back.
void detach(void* simulation);

/// REBOUND saves and copies that gravity is custom, but not the function, and the copy crashes in its first step.
/// While a simulation is guarded, its gravity is custom only within the integrator, and basic elsewhere. A step is also
/// checked before it starts, so that a refusal leaves the particles as they were. Setting the integrator detaches it.
/// Throws for what is not supported, if `will_step`. Returns false, and does nothing, if it is guarded or not attached.
bool guard(void* simulation, bool will_step);
/// Follows a guard() that returned true.
void end_guard(void* simulation);

}  // namespace potentia::rebound
