// What the entry points of NBODY6 and NBODY6++GPU share.
#pragma once

#include <dropin/dropin.hpp>
#include <dropin/gpu_choice.hpp>
#include <runtime/prepared_sources.hpp>

#include <mutex>

namespace potentia::dropin {

/// Every entry point that may be the first calls this. Only the first call has an effect.
inline void choose_gpu(const char* function, int rank) {
  static std::once_flag once;
  exit_on_error(function, [&] {
    std::call_once(once, [&] {
      runtime::choose_gpu([&](int gpus, int current) {
        const char* const list = std::getenv("GPU_LIST");
        const std::vector<int> listed = listed_gpus(list != nullptr ? list : "", gpus);
        const int gpu = gpu_of_rank(rank, listed, gpus, current);
        if (gpus > 1) std::fprintf(stderr, "# Potentia: rank %d takes GPU %d; a process uses one GPU\n", rank, gpu);
        return gpu;
      });
    });
  });
}

/// Sources in NBODY6's units, with G = 1.
struct SentSources : runtime::PreparedSources {
  SentSources() : PreparedSources({1, 0, GravityPrecision::fast}) {}
};

/// Those of gpunb_send_, and the counts that gpunb_profile_ reports.
struct RegularSources : SentSources {
  struct Profile {
    long long sends = 0, calls = 0, targets = 0;
    double pairs = 0, send_seconds = 0, force_seconds = 0;
  };
  bool is_open = false, were_sent = false;
  Profile profile;
};

}  // namespace potentia::dropin
