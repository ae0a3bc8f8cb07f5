#include <runtime/runtime.hpp>

#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace potentia::runtime {
namespace {

constexpr int no_gpu = -1;

struct State {
  std::recursive_mutex mutex;
  std::optional<Exec> queue;
  std::map<Token, std::unique_ptr<Resource>> resources;
  Token last_token = 0;
  int gpu = no_gpu;
  bool has_ended = false;
};

/// Never destroyed, since the host's exit handlers may come after ours.
State& state() {
  static auto* const only = new State;
  return *only;
}

/// Set in the child of a process that had started Kokkos. It has neither OpenMP's threads nor the GPU's context, and
/// the mutex may be locked for good. So it touches nothing, not even at its exit.
std::atomic<bool> is_forked{false};

#ifdef KOKKOS_ENABLE_CUDA
/// Each thread has its own.
int current_gpu() {
  int gpu = 0;
  return cudaGetDevice(&gpu) == cudaSuccess ? gpu : no_gpu;
}
void make_current(int gpu) {
  if (gpu != no_gpu && gpu != current_gpu()) cudaSetDevice(gpu);
}
#else
int current_gpu() { return no_gpu; }
void make_current(int /*gpu*/) {}
#endif

/// Kokkos makes its own GPU the current one, and leaves it so. This puts the caller's back.
class CallersGpu {
 public:
  CallersGpu() = default;
  CallersGpu(const CallersGpu&) = delete;
  CallersGpu& operator=(const CallersGpu&) = delete;
  ~CallersGpu() { make_current(gpu_); }
  int gpu() const { return gpu_; }

 private:
  int gpu_ = current_gpu();
};

#if POTENTIA_KOKKOS_3 && defined(KOKKOS_ENABLE_OPENMP)
/// Kokkos 3 keeps its thread pool in a variable of the thread that started it. This lends it to the calling thread.
class BorrowedPool {
 public:
  BorrowedPool() : is_borrowed_(Kokkos::Impl::t_openmp_instance == nullptr && pool != nullptr) {
    if (is_borrowed_) Kokkos::Impl::t_openmp_instance = pool;
  }
  BorrowedPool(const BorrowedPool&) = delete;
  BorrowedPool& operator=(const BorrowedPool&) = delete;
  ~BorrowedPool() {
    if (is_borrowed_)
      Kokkos::Impl::t_openmp_instance = nullptr;
    else
      pool = Kokkos::Impl::t_openmp_instance;
  }

 private:
  static inline Kokkos::Impl::OpenMPExec* pool = nullptr;
  bool is_borrowed_;
};
#else
struct BorrowedPool {};
#endif

void end_kokkos() {
  if (is_forked) return;
  const std::lock_guard lock(state().mutex);
  [[maybe_unused]] const BorrowedPool pool;
  if (!state().has_ended) Kokkos::finalize();
}

void start_kokkos([[maybe_unused]] int gpu) {
  std::vector<std::string> words{"potentia", "--kokkos-disable-warnings"};
#ifdef KOKKOS_ENABLE_CUDA
  if (gpu == no_gpu) detail::fail("this build of Potentia needs a GPU: ", cudaGetErrorString(cudaGetDevice(&gpu)));
  words.push_back("--kokkos-device-id=" + std::to_string(gpu));
#endif
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  int count = static_cast<int>(words.size());
  std::fenv_t traps;  // a host may trap floating-point exceptions, which drivers do not expect
  std::feholdexcept(&traps);
  Kokkos::initialize(count, arguments.data());
  std::fesetenv(&traps);
  std::atexit(end_kokkos);
}

void start(State& s, int gpu) {
#if !POTENTIA_KOKKOS_3
  s.has_ended |= Kokkos::is_finalized();
#endif
  if (s.has_ended) detail::fail("Kokkos has ended, and cannot start again");
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  if (!Kokkos::is_initialized()) start_kokkos(gpu);
#ifdef KOKKOS_ENABLE_CUDA
  s.gpu = Kokkos::Cuda().cuda_device();
  make_current(s.gpu);
  s.queue.emplace(cudaStream_t{});
#else
  s.queue.emplace();
#endif
  Kokkos::push_finalize_hook([&s] {
    const std::lock_guard lock(s.mutex);
    s.resources.clear();
    s.queue.reset();
    s.has_ended = true;
  });
}

void run_in_turn(const std::function<void()>& work, int callers_gpu) {
  State& s = state();
  const std::lock_guard lock(s.mutex);
  [[maybe_unused]] const BorrowedPool pool;
  if (!s.queue) start(s, callers_gpu);
  if (s.gpu != callers_gpu) make_current(s.gpu);
  work();
}

}  // namespace

void call(const std::function<void()>& work) {
  if (is_forked)
    detail::fail(
        "this process was forked after its parent's first call, and threads and GPUs do not survive that; fork before "
        "the first call, or start workers with the spawn method");
  const CallersGpu callers;
#ifdef KOKKOS_ENABLE_OPENMP
  // Inside a host's parallel region Kokkos would get one thread where it counts on all. A new thread is outside it.
  if (omp_get_level() > 0)
    return std::async(std::launch::async,
                      [&] {
                        make_current(callers.gpu());
                        run_in_turn(work, callers.gpu());
                      })
        .get();
#endif
  run_in_turn(work, callers.gpu());
}

bool is_forked_child() { return is_forked; }

void choose_gpu([[maybe_unused]] const std::function<int(int, int)>& choose) {
#ifdef KOKKOS_ENABLE_CUDA
  int gpus = 0;
  if (Kokkos::is_initialized() || cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return;
  make_current(choose(gpus, current_gpu()));
#endif
}

std::string gpu_address() {
#ifdef KOKKOS_ENABLE_CUDA
  char address[32];
  if (cudaDeviceGetPCIBusId(address, sizeof(address), current_gpu()) == cudaSuccess) return address;
#endif
  return "";
}

const Exec& queue() { return *state().queue; }

bool is_within_reach([[maybe_unused]] const void* pointer) {
#ifdef KOKKOS_ENABLE_CUDA
  cudaPointerAttributes found{};
  cudaPointerGetAttributes(&found, pointer);
  if (found.type == cudaMemoryTypeDevice && found.device != queue().cuda_device())
    detail::fail("an array is on GPU ", found.device, ", but Potentia was started on GPU ", queue().cuda_device());
  return found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged;
#else
  return detail::on_host<Exec>;
#endif
}

Token keep(std::unique_ptr<Resource> resource) {
  State& s = state();
  s.resources.emplace(++s.last_token, std::move(resource));
  return s.last_token;
}

Resource* find(Token token) {
  const auto found = state().resources.find(token);
  return found == state().resources.end() ? nullptr : found->second.get();
}

bool release(Token token) {
  if (is_forked) return true;
  const std::lock_guard lock(state().mutex);
  if (find(token) == nullptr) return state().has_ended;
  [[maybe_unused]] const BorrowedPool pool;
  const CallersGpu callers;
  return state().resources.erase(token) > 0;
}

}  // namespace potentia::runtime
