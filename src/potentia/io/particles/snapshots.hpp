// Signs that a table holds several snapshots, whose sum would be that of no system.
#pragma once

#include <potentia/io/particles/header.hpp>

namespace potentia::detail::io::particles {

/// Is shown each line from the first row on. It refuses clear signs, and warns of the others.
class SnapshotWatch {
 public:
  SnapshotWatch(const TextFile& file, const Header& header);

  void see_gap();  ///< An empty line or a comment.
  void see_row(const Words& cells);
  void finish(const std::vector<double>& masses, Warnings& warnings) const;

  /// For a line that cannot be a row: refuses it if it is a header.
  void refuse_second_header() const;
  [[noreturn]] void refuse(std::int64_t line, std::string_view sign) const;

 private:
  /// A column whose first cell is compared with the later ones.
  struct Watched {
    std::size_t column = npos;
    std::string_view first;
    std::int64_t changes_at = 0, returns_at = 0;  // lines
    std::size_t period = 0;                       // the row at which it returns
    void see(const Words& cells, std::int64_t line, std::size_t row);
  };

  const TextFile& file_;
  Watched time_, id_, index_;
  std::size_t rows_ = 0;
  std::int64_t heading_line_ = 0;  // a comment that starts a snapshot, if rows follow
  bool after_gap_ = false;
  std::vector<std::pair<std::size_t, std::int64_t>> blocks_;  // the first row and the line of each after the first
};

}  // namespace potentia::detail::io::particles
