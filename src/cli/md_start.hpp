// The masses and velocities that a run starts with.
#pragma once

#include <cli/eam_system.hpp>

namespace potentia::cli {

/// Applies --mass, and warns of masses that disagree and of velocities that are in doubt.
void settle_masses_and_motion(EamSystem& system, const MdArguments& arguments);

}  // namespace potentia::cli
