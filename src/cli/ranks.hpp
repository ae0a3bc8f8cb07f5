// The command's processes. Without an MPI launcher, or without MPI, there is one, and MPI never starts.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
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
int count_on_this_node();

/// This rank's run of n items. Lower ranks have the longer runs.
struct Block {
  std::int64_t first, end;
};
Block block_of(std::int64_t n, int of_rank = rank());

bool any(bool holds);
/// Gives every rank rank 0's bytes.
void broadcast(void* bytes, std::size_t size);
/// Calls take() on rank 0 with each rank's bytes in turn.
void collect(std::string_view own, const std::function<void(std::string_view)>& take);
/// Gives each rank its block of rank 0's n rows.
void deal(const void* all, void* own, std::int64_t n, std::size_t row_bytes);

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

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// All ranks' values on rank 0, and none elsewhere.
template <class T>
std::vector<T> gathered(std::vector<T> own) {
  if (count() == 1) return own;
  std::vector<T> all;
  collect(bytes_of(own), [&](std::string_view bytes) {
    const auto* first = reinterpret_cast<const T*>(bytes.data());
    all.insert(all.end(), first, first + bytes.size() / sizeof(T));
  });
  return all;
}

/// For texts without a line break.
std::vector<std::string> gathered(std::vector<std::string> own);

/// This rank's block of rank 0's values.
template <class T>
std::vector<T> dealt(std::vector<T> all) {
  if (count() == 1) return all;
  const std::int64_t n = from_first(static_cast<std::int64_t>(all.size()));
  std::vector<T> own(block_of(n).end - block_of(n).first);
  deal(all.data(), own.data(), n, sizeof(T));
  return own;
}

}  // namespace potentia::cli::ranks
