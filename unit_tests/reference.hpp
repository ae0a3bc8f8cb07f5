// Reference cases, scratch files and comparisons. No Kokkos here.
#pragma once

#include <potentia/core/cell.hpp>
#include <potentia/core/error.hpp>
#include <potentia/io.hpp>

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

namespace potentia::test {

using Values = std::vector<double>;

/// Row-major, as doubles whatever the file's type. A complex value takes two.
struct Npy {
  std::vector<std::size_t> shape;
  Values values;
  std::vector<int> integers() const { return {values.begin(), values.end()}; }
};

Npy read_npy(const std::string& path);

/// One folder of the reference cases. Keys are JSON pointers into its description, such as "/thermo/0/pe".
class Case {
 public:
  Case(const std::string& module, const std::string& name, const std::string& description = "case.json");

  std::string path(const std::string& file) const { return folder_ + "/" + file; }
  bool has(const std::string& file) const;
  Npy npy(const std::string& stem) const { return read_npy(path(stem + ".npy")); }
  /// Nested lists come out flat.
  Values numbers(const std::string& key) const;
  double number(const std::string& key) const { return numbers(key).at(0); }
  Vec3 vector(const std::string& key) const;
  Mat3 matrix(const std::string& key) const;
  std::vector<std::string> words(const std::string& key) const;
  /// For an EAM case.
  EamPotential potential() const;
  EamStyle style() const;

 private:
  std::string folder_, json_;
};

/// With POTENTIA_REQUIRE_REFERENCE set this is always true, so a test that cannot find the cases fails.
bool has_reference();
/// Runs a check on each of a module's cases, with its name in any failure.
void for_each_case(const std::string& module, const std::function<void(const Case&)>& check);

#define POTENTIA_NEEDS_REFERENCE()      \
  if (!potentia::test::has_reference()) \
  GTEST_SKIP() << "the reference cases are absent; set POTENTIA_REFERENCE to their folder"

/// Where Debian's quantum-espresso-data has its UPF files, or else $ESPRESSO_PSEUDO.
std::string pseudopotential_folder();
/// POTENTIA_REQUIRE_REFERENCE makes this true as well.
bool has_pseudopotentials();

#define POTENTIA_NEEDS_PSEUDOPOTENTIALS()      \
  if (!potentia::test::has_pseudopotentials()) \
  GTEST_SKIP() << "Quantum ESPRESSO's UPF files are absent; install quantum-espresso-data, or set ESPRESSO_PSEUDO"

double largest(const Values& values);
/// Whether each |found - expected| is at most the tolerance.
testing::AssertionResult within(const Values& found, const Values& expected, double tolerance);
/// The same, with a tolerance of factor times each element of `scale`.
testing::AssertionResult within(const Values& found, const Values& expected, double factor, const Values& scale);
/// For each element, the length or the largest magnitude of the row that it is in.
Values row_norms(const Values& values, std::size_t width);
Values row_maxima(const Values& values, std::size_t width);

template <std::size_t N>
Values flat(const std::vector<std::array<double, N>>& rows) {
  Values values;
  for (const auto& row : rows) values.insert(values.end(), row.begin(), row.end());
  return values;
}

/// Whether the call throws a potentia::Error that says `part`.
testing::AssertionResult refuses(const std::function<void()>& call, const std::string& part);

/// Keeps a reader's warnings.
struct WarningLog {
  std::vector<std::string> lines;
  WarningHandler handler() {
    return [this](const std::string& line) { lines.push_back(line); };
  }
  /// Whether there is one, which says `part`; or none, if that is empty.
  testing::AssertionResult has_only(const std::string& part) const;
};

/// A file that lasts as long as this object.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& text);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// The same text as Windows and editors save it: with CRLF or CR, a byte-order mark, tabs, blank last lines or no last
/// newline.
std::vector<std::string> untidy_copies(const std::string& text);
std::string replaced(std::string text, const std::string& from, const std::string& to);

}  // namespace potentia::test
