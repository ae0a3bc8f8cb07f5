// What the rest of an input needs of its pair style. Fixes and computes are initialised after the pair style, so only
// their names tell what they are going to do.
#pragma once

#include <lammps.h>

#include <string>
#include <string_view>
#include <vector>

namespace LAMMPS_NS {
class Pair;
}

namespace potentia::lammps {

using LAMMPS_NS::LAMMPS;

/// Whether the input has a fix or a compute of one of some styles. They are given with blanks between them and without
/// an accelerator's suffix, and a * at one end of a name stands for any text.
bool has_fix(LAMMPS* lammps, std::string_view styles);
bool has_compute(LAMMPS* lammps, std::string_view styles);

/// The pair style, or the sub-styles of a hybrid one, whose names match one of LAMMPS's regular expressions.
std::vector<LAMMPS_NS::Pair*> pair_styles(LAMMPS* lammps, const std::string& pattern);

/// Potentia's list holds all pairs within range, and only Potentia can read it.
bool needs_lammps_list(LAMMPS* lammps);
/// Whether something moves the ghost atoms away from the box's periodic images.
bool moves_ghosts(LAMMPS* lammps);
/// False only if it is known that nothing but the pair style looks at ghost atoms.
bool may_read_ghosts(LAMMPS* lammps);
/// Whether something may change the pair style's `scale`.
bool may_scale(LAMMPS* lammps);
/// Whether something may ask for the share of one sub-style of a hybrid style.
bool may_split_styles(LAMMPS* lammps);

/// Whether a balance command or fix with these arguments weighs atoms by LAMMPS's neighbour list.
bool weighs_neighbors(int count, char** words);
/// Must follow the creation of each fix balance, since a fix does not keep its arguments.
void note_balance_fix(const void* fix, bool weighs);

}  // namespace potentia::lammps
