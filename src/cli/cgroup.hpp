// The memory limits that Slurm or a container sets through Linux's control groups.
#pragma once

#include <string>
#include <vector>

namespace potentia::cli {

/// The folder of this process's group, in version 1 or 2 of the hierarchy. It is empty if there is none.
std::string own_memory_group();

/// This process's share of the tightest limit on its group or on one above, in bytes, or infinity. `groups` are those
/// of all the job's processes on this node, which share a limit evenly.
double memory_limit_of(const std::string& own_group, const std::vector<std::string>& groups);

}  // namespace potentia::cli
