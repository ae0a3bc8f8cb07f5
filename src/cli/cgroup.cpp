#include <cli/cgroup.hpp>

#include <potentia/io/text.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace potentia::cli {
namespace {

constexpr std::string_view cgroup_root = "/sys/fs/cgroup";

}  // namespace

std::string own_memory_group() {
  std::string group;
  std::ifstream in("/proc/self/cgroup");
  // A line is number:controllers:path. Version 2 names no controllers, and counts only if version 1 has no memory.
  for (std::string line; std::getline(in, line);) {
    const std::size_t first = line.find(':') + 1, end = line.find(':', first);
    const std::string controllers = ',' + line.substr(first, end - first) + ',', path = line.substr(end + 1);
    if (controllers.find(",memory,") != std::string::npos) return detail::concatenate(cgroup_root, "/memory", path);
    if (controllers == ",,") group = detail::concatenate(cgroup_root, path);
  }
  return group;
}

double memory_limit_of(const std::string& own_group, const std::vector<std::string>& groups) {
  double share = INFINITY;
  // In a container the lower folders may be hidden, and its limit is then at the top.
  for (std::string folder = own_group; folder.size() >= cgroup_root.size(); folder.resize(folder.rfind('/'))) {
    const auto is_inside = [&](const std::string& group) { return detail::io::starts_with(group + '/', folder + '/'); };
    const auto sharers = static_cast<double>(std::count_if(groups.begin(), groups.end(), is_inside));
    for (const char* name : {"/memory.max", "/memory.limit_in_bytes"})
      if (double limit = 0; std::ifstream(folder + name) >> limit)
        share = std::min(share, limit / std::max(sharers, 1.0));
  }
  return share;
}

}  // namespace potentia::cli
