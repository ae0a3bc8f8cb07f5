#include <cli/output.hpp>

#include <cli/ranks.hpp>
#include <potentia/core/error.hpp>

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace potentia::cli {
namespace {

std::vector<std::string> warnings_so_far;

std::string option_as_typed(std::string_view name, std::string_view value) {
  std::string text = detail::concatenate("--", name == "masses" ? "mass" : name);
  std::replace(text.begin(), text.end(), '_', '-');
  return value.empty() || value == "true" ? text : detail::concatenate(text, ' ', value);
}

}  // namespace

const setup::Front front{option_as_typed, warn};

void print_json(Json object) { print_rest_of_json("{", std::move(object)); }

void print_rest_of_json(const char* joint, Json object) {
  object["warnings"] = warnings_so_far;
  std::fputs(joint, stdout);
  std::puts(json_text(object).c_str() + 1);
}

std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json json_rows(const std::vector<double>& values, std::size_t width) {
  Json rows = Json::array();
  for (const double* row = values.data(); row != values.data() + values.size(); row += width)
    rows.push_back(std::vector<double>(row, row + width));
  return rows;
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw WriteError(detail::concatenate("cannot write the output: ", std::strerror(errno)));
}

void report(std::string_view message) {
  std::string line(message);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  std::fprintf(stderr, "potentia: %s\n", line.c_str());
}

void warn(const std::string& message) {
  if (ranks::rank() > 0) return;
  report("warning: " + message);
  warnings_so_far.push_back(message);
}

void blame(const std::string& path, const std::function<void()>& step) {
  try {
    step();
  } catch (const detail::OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    detail::fail(path, ": ", detail::cause_of(error));
  }
}

void Progress::show(const char* what, double fraction) {
  const double elapsed = clock_.seconds();
  if (ranks::rank() > 0 || isatty(STDERR_FILENO) == 0 || elapsed < 0.5 || fraction <= 0) return;
  std::fprintf(stderr, "\r%s: %.0f%%, about %.0f s left\033[K", what, 100 * fraction,
               elapsed * (1 - fraction) / fraction);
  visible_ = true;
}

void Progress::show_count(const char* what, std::int64_t done, const char* items) {
  const double elapsed = clock_.seconds();
  if (elapsed < count_shown_at_ + 0.1) return;
  count_shown_at_ = elapsed;
  if (isatty(STDERR_FILENO) == 0) return;
  std::fprintf(stderr, "\r%s: %lld %s in %.0f s\033[K", what, static_cast<long long>(done), items, elapsed);
  visible_ = true;
}

void Progress::clear() {
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

}  // namespace potentia::cli
