#include <runtime/runtime.hpp>

#include <cfenv>
#include <cstdlib>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace potentia::runtime {
namespace {

struct State {
  std::recursive_mutex mutex;
  std::optional<Exec> queue;
  std::map<Token, std::unique_ptr<Resource>> resources;
  Token last_token = 0;
  bool has_ended = false;
};

/// Never destroyed, since the host's exit handlers may come after ours.
State& state() {
  static auto* const only = new State;
  return *only;
}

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
  const std::lock_guard lock(state().mutex);
  [[maybe_unused]] const BorrowedPool pool;
  if (!state().has_ended) Kokkos::finalize();
}

void start_kokkos() {
  std::vector<std::string> words{"potentia", "--kokkos-disable-warnings"};
#ifdef KOKKOS_ENABLE_CUDA
  int device = 0;
  if (const cudaError_t error = cudaGetDevice(&device); error != cudaSuccess)
    detail::fail("this build of Potentia needs a GPU: ", cudaGetErrorString(error));
  words.push_back("--kokkos-device-id=" + std::to_string(device));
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

void start(State& s) {
#if !POTENTIA_KOKKOS_3
  s.has_ended |= Kokkos::is_finalized();
#endif
  if (s.has_ended) detail::fail("Kokkos has ended, and cannot start again");
  if (!Kokkos::is_initialized()) start_kokkos();
#ifdef KOKKOS_ENABLE_CUDA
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

}  // namespace

void call(const std::function<void()>& work) {
#ifdef KOKKOS_ENABLE_OPENMP
  // Inside a host's parallel region Kokkos would get one thread where it counts on all. A new thread is outside it.
  if (omp_get_level() > 0) return std::async(std::launch::async, call, work).get();
#endif
  State& s = state();
  const std::lock_guard lock(s.mutex);
  [[maybe_unused]] const BorrowedPool pool;
  if (!s.queue) start(s);
  work();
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
  const std::lock_guard lock(state().mutex);
  [[maybe_unused]] const BorrowedPool pool;
  return state().resources.erase(token) > 0 || state().has_ended;
}

}  // namespace potentia::runtime
