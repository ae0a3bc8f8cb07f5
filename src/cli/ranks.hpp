// The command's processes. Without an MPI launcher, or without MPI, there is one, and MPI never starts.
#pragma once

#include <potentia/io/shares.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace potentia::cli::ranks {

/// Leaves standard output to rank 0, and shares out the job's cores unless the user has set the threads. Throws if the
/// launcher's processes are not the ranks of one MPI job, or differ in their arguments.
void start(const std::vector<std::string>& arguments);
/// Ends MPI, and returns the exit status. Of all the ranks' messages one is reported. If other ranks are still waiting
/// for this one, it ends the job.
int finish(int status, const std::string& message);

int rank();
int count();
/// The control group of each rank on this node.
const std::vector<std::string>& memory_groups_on_this_node();

/// This rank's run of n items. Lower ranks have the longer runs.
using Block = detail::io::Shares::Block;
Block block_of(std::int64_t n, int of_rank = rank());

bool any(bool holds);
double largest(double own);
/// Gives every rank the bytes of one.
void broadcast(void* bytes, std::size_t size, int from = 0);
/// Each rank calls next() for parts of its bytes, until one is empty. Rank 0 calls take() with all, rank after rank.
void stream(const std::function<std::string_view()>& next, const std::function<void(std::string_view)>& take);
/// Rank 0 calls make(rank) for one rank after the other, and each rank gets its own text.
std::string handed_out(const std::function<std::string(int)>& make);

/// The ranks, as the readers and the setup layer know them.
inline detail::io::Shares shares() { return {rank(), count(), broadcast, stream}; }

/// Rank 0's value.
template <class Number>
Number from_first(Number value) {
  broadcast(&value, sizeof(value));
  return value;
}
inline std::string from_first(std::string text) {
  text.resize(from_first(text.size()));
  broadcast(text.data(), text.size());
  return text;
}

/// Runs the work on rank 0. If that throws a Failure, all ranks do.
template <class Failure = Error>
void on_first(const std::function<void()>& work) {
  std::string failure;
  try {
    if (rank() == 0) work();
  } catch (const Failure& error) {
    failure = error.what();
  }
  if (failure = from_first(failure); !failure.empty()) throw Failure(failure);
}

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// All ranks' values on rank 0, and none elsewhere.
template <class T>
std::vector<T> gathered(std::vector<T> own) {
  if (count() == 1) return own;
  std::vector<T> all;
  std::string_view unsent = bytes_of(own);
  const auto next = [&] { return std::exchange(unsent, {}); };
  stream(next, [&](std::string_view bytes) {
    const std::size_t before = all.size(), more = bytes.size() / sizeof(T);
    all.resize(before + more);
    bytes.copy(reinterpret_cast<char*>(all.data() + before), more * sizeof(T));  // they may not be aligned for T
  });
  return all;
}

}  // namespace potentia::cli::ranks
