// Signs of rows that are no particles of the system: a second snapshot, or a total. The option all_rows overrides them.
#pragma once

#include <potentia/io/particles/header.hpp>
#include <potentia/io/particles/table_file.hpp>

namespace potentia::detail::io::particles {

/// Is shown each line from the first row on.
class RowWatch {
 public:
  RowWatch(const PagedText& file, const std::vector<std::string>& columns, const Front& front);

  void see_gap();  ///< An empty line or a comment.
  void see_row(const Words& cells);
  void see_particle(double mass, const Vec3& position);  ///< That of the same row.
  void finish(const TableFile& result);

  [[noreturn]] void refuse_snapshot(std::int64_t line, std::string_view sign) const;

 private:
  /// A column whose first cell is compared with the later ones.
  struct Watched {
    std::size_t column = npos;
    std::string first;
    bool has_changed = false;
    /// Returns whether the first cell has come again.
    bool see(const Words& cells, bool is_first);
  };
  /// The rows between two gaps.
  struct Block {
    std::int64_t line = 0;
    double rows = 0, mass = 0;
  };

  void end_block();
  bool ends_with_total(const TableFile::Seen& seen) const;
  [[noreturn]] void refuse_total(std::int64_t line) const;

  const PagedText& file_;
  const Front& front_;
  Watched time_, id_;
  std::size_t rows_ = 0;
  std::int64_t heading_line_ = 0, last_line_ = 0;  // the first is that of a comment that starts a snapshot
  bool after_gap_ = true;
  Block block_, block_before_;
  std::int64_t alike_line_ = 0;  // of the first block that is like the one before
  double mass_ = 0, mass_before_last_ = 0;
  std::vector<Vec3> first_positions_;
};

void refuse_repeated_masses(const TableFile& file, const Front& front);

}  // namespace potentia::detail::io::particles
