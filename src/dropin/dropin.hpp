// What the drop-in libraries share.
#pragma once

#include <dropin/gpu_choice.hpp>
#include <runtime/arguments.hpp>

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace potentia::dropin {

using runtime::Arguments;
using runtime::Exec;
using runtime::Index;
using runtime::queue;

/// Whether this is a GPU that can use all the arrays in place. A small call then only queues one kernel, as the
/// originals do.
template <class... T>
bool are_on_the_gpu(const T*... arrays) {
  return !detail::on_host<Exec> && (runtime::is_usable(arrays) && ...);
}

/// The originals return no status, so an error ends the program with its message.
template <class Work>
void exit_on_error(const char* function, const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "potentia: %s: %s\n", function, detail::cause_of(error).c_str());
    std::exit(EXIT_FAILURE);
  }
}

/// Runs work(workspace, arguments), and waits if that took any.
template <class Workspace, class Work>
void call_or_exit(const char* function, const Work& work) {
  exit_on_error(function, [&] {
    runtime::call([&] {
      auto& workspace = runtime::workspace<Workspace>();
      Arguments arguments(workspace.staging);
      work(workspace, arguments);
      if (!arguments.is_empty()) arguments.finish();
    });
  });
}

/// For programs that give their rank. Every entry point that may be the first calls this.
/// Only the first call has an effect.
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

}  // namespace potentia::dropin
