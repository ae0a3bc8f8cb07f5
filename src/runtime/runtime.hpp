// Kokkos for callers that know nothing of it: C, Fortran, Python and the programs that relink to a drop-in.
#pragma once

#include <potentia/core/view_ref.hpp>

#include <functional>
#include <memory>
#include <string>

namespace potentia::runtime {

using Exec = Kokkos::DefaultExecutionSpace;
using detail::Index;

/// Runs the work with Kokkos started, one call at a time, from any thread. If the host has not started Kokkos, the
/// first call does, on the calling thread's current GPU, and it ends when the process does. No call changes the current
/// GPU. After a fork, a call in the child throws. The rest of this header is for such work.
void call(const std::function<void()>& work);

/// Whether call() would throw for that reason.
bool is_forked_child();

/// Comes before the first call(), and makes the GPU current that choose(gpus, current) picks from those present.
/// It does nothing without a GPU, or once Kokkos has started.
void choose_gpu(const std::function<int(int, int)>& choose);

/// The bus address of the current GPU, which tells a node's GPUs apart whatever each process may see. Empty without
/// one.
std::string gpu_address();

/// On a GPU this is the default stream, so that the work is ordered with the caller's.
const Exec& queue();

/// Whether queue() can use the memory in place. Throws for another GPU's.
bool is_within_reach(const void* pointer);

/// Something that holds Views. It goes before Kokkos ends, even if its owner never lets go of it.
struct Resource {
  virtual ~Resource() = default;
};

/// Never zero and never used again, so that a stale one is recognised.
using Token = std::uintptr_t;

Token keep(std::unique_ptr<Resource> resource);
/// Null if there is none.
Resource* find(Token token);
/// May be called outside call(). Returns false if there is no such resource, unless all went with the end of Kokkos.
bool release(Token token);

/// The one T of the process.
template <class T>
T& workspace() {
  static const Token token = keep(std::make_unique<T>());
  return static_cast<T&>(*find(token));
}

}  // namespace potentia::runtime
