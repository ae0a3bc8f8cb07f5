// What the commands print and write.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace potentia::cli {

using Json = nlohmann::ordered_json;

void print_json(const Json& object);
/// A flat array as a list of rows.
Json json_rows(const std::vector<double>& values, std::size_t width);
/// Throws if standard output could not be written.
void flush_output();

/// One line on standard error.
void report(std::string_view message);
/// The same, for what all ranks know.
void warn(const std::string& message);

/// Runs a step on the data from a file, and names that file if the library refuses them.
void blame(const std::string& path, const std::function<void()>& step);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A line on standard error that rewrites itself, if that is a terminal.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(const char* what, double fraction);
  void clear();

 private:
  Stopwatch clock_;
  bool visible_ = false;
};

/// A file that replaces the one at its path only on publish(), and grows only by what publish() confirms.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Writing may go on afterwards.
  void publish();

 private:
  void open_once();
  [[noreturn]] void fail(int error) const;

  std::string path_, target_, draft_;
  int descriptor_ = -1;
  std::int64_t size_ = 0, published_size_ = 0;
};

/// A two-dimensional array in NumPy's format; `type` is a NumPy code such as "<f8".
void write_npy(OutputFile& file, const char* type, std::size_t rows, std::size_t columns, std::string_view bytes);

}  // namespace potentia::cli
