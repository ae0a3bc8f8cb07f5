// What the commands print.
#pragma once

#include <potentia/core/error.hpp>
#include <setup/front.hpp>

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace potentia::cli {

using Json = nlohmann::ordered_json;

/// The run cannot go on. But it is sound, and its state can still be saved.
class Halt : public Error {
 public:
  using Error::Error;
};

/// A file or standard output could not be written.
class WriteError : public Halt {
 public:
  using Halt::Halt;
};

/// With the warnings so far under the key "warnings".
void print_json(Json object);
/// The same for an object whose start has been printed. `joint` stands in place of the opening brace.
void print_rest_of_json(const char* joint, Json object);
std::string json_text(const Json& value);
/// A flat array as a list of rows.
Json json_rows(const std::vector<double>& values, std::size_t width);
/// Throws a WriteError if standard output could not be written.
void flush_output();

/// One line on standard error.
void report(std::string_view message);
/// The same, for what all ranks know.
void warn(const std::string& message);
/// The command, as the setup layer speaks through it.
extern const setup::Front front;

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
  /// For work whose end is not known.
  void show_count(const char* what, std::int64_t done, const char* items);
  void clear();

 private:
  Stopwatch clock_;
  double count_shown_at_ = 0.4;  // in seconds
  bool visible_ = false;
};

}  // namespace potentia::cli
