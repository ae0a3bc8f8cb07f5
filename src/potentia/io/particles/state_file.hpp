// The state of an N-body run: an ordinary particle table, whose comments hold the rest. docs/files.md has the format.
#pragma once

#include <potentia/io/paged_file.hpp>

#include <cstring>
#include <map>

namespace potentia::detail::io::particles {

/// What tells the particles apart. Each is empty, or has the file's text for every row.
struct ParticleLabels {
  std::vector<std::string> ids, names;
};

/// The lines "# key: value" above the rows.
class StateKeys {
 public:
  explicit StateKeys(std::string path) : path_(std::move(path)) {}

  /// Takes any line above the rows. Keys count from the one that names the format on.
  void see(std::string_view line);
  /// Whether the file is a state.
  explicit operator bool() const { return !values_.empty(); }

  /// These two refuse a key that stands twice.
  std::optional<std::string> text(const std::string& key) const;
  std::optional<double> number(const std::string& key) const;

 private:
  std::string path_;
  std::multimap<std::string, std::string> values_;
};

/// Reads only the first lines. It finds no keys in a file that is absent, or is no state.
StateKeys state_keys_of(const std::string& path);

/// An integrator's memory starts with three values, of which the last counts further ones that hold for the whole run.
/// Each process has those, and then the same number of values for each of its own particles.
std::size_t common_memory_size(const std::vector<double>& memory);

/// Is shown each line from the first row on.
class StateReader {
 public:
  /// Refuses a later format.
  StateReader(PagedText& file, const StateKeys& keys);

  void see_gap();                                                ///< An empty line or a comment.
  void see_row(std::size_t rows, ParticleLabels& labels) const;  ///< A kept one, which `rows` counts too.

  bool is_cut_short(std::int64_t rows) const;
  /// At the file's end, which this may leave.
  std::vector<double> take_memory(std::size_t all_rows, std::size_t kept_rows);

 private:
  template <class IsKept>
  bool read_memory_line(const IsKept& is_kept);

  PagedText& file_;
  std::optional<double> announced_;  // the number of particles
  std::vector<std::vector<std::string> ParticleLabels::*> in_remarks_;
  bool has_ended_ = false;  // the rows, with the line above the memory
  std::vector<double> memory_;
  std::size_t values_seen_ = 0;
  PagedText::Mark memory_start_;
  Words words_;
};

inline std::uint64_t bits_in(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

/// Hands the file's text to rank 0's `write`, a part at a time. The table needs velocities.
void write_state_file(const std::vector<std::pair<std::string, std::string>>& keys, const ParticleTable& table,
                      const ParticleLabels& labels, const std::vector<double>& memory, const Shares& shares,
                      const TextSink& write);

}  // namespace potentia::detail::io::particles
