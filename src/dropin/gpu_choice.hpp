// Which GPU a rank of an N-body program takes.
#pragma once

#include <potentia/core/error.hpp>

#include <algorithm>
#include <vector>

namespace potentia::dropin {

/// The devices that GPU_LIST names, separated by spaces or commas. Throws unless each is one of the `gpus` present.
inline std::vector<int> listed_gpus(const std::string& list, int gpus) {
  std::string spaced = list;
  std::replace(spaced.begin(), spaced.end(), ',', ' ');
  std::istringstream words(spaced);
  std::vector<int> listed;
  for (std::string word; words >> word;) {
    int gpu = 0;
    while (gpu < gpus && word != std::to_string(gpu)) ++gpu;
    if (gpu == gpus) detail::fail("GPU_LIST is '", list, "', but the GPUs are numbered 0 to ", gpus - 1);
    listed.push_back(gpu);
  }
  return listed;
}

/// The ranks take the listed GPUs in turn. Without a list they take all in turn, unless the program has itself moved
/// on from GPU 0.
inline int gpu_of_rank(int rank, const std::vector<int>& listed, int gpus, int current) {
  if (rank < 0) detail::fail("the rank is ", rank);
  if (!listed.empty()) return listed[rank % listed.size()];
  return current != 0 ? current : rank % gpus;
}

}  // namespace potentia::dropin
