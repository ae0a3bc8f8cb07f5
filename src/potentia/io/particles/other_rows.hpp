// Signs of rows that are no particles of the system: a second snapshot, or a total. The option all_rows overrides them.
#pragma once

#include <potentia/io/particles/header.hpp>
#include <potentia/io/particles/table_file.hpp>

namespace potentia::detail::io::particles {

/// Is shown each line from the first row on.
class RowWatch {
 public:
  RowWatch(const TextFile& file, const std::vector<std::string>& columns, const Front& front);

  void see_gap();  ///< An empty line or a comment.
  void see_row(const Words& cells);
  void finish(const TableFile& result) const;

  [[noreturn]] void refuse_snapshot(std::int64_t line, std::string_view sign) const;

 private:
  /// A column whose first cell is compared with the later ones.
  struct Watched {
    std::size_t column = npos;
    std::string_view first;
    bool has_changed = false;
    /// Returns whether the first cell has come again.
    bool see(const Words& cells, bool is_first);
  };
  struct Block {
    std::size_t first_row;
    std::int64_t line;
  };

  [[noreturn]] void refuse_total(std::int64_t line) const;

  const TextFile& file_;
  const Front& front_;
  Watched time_, id_;
  std::size_t rows_ = 0;
  std::int64_t heading_line_ = 0, last_line_ = 0;  // the first is that of a comment that starts a snapshot
  bool after_gap_ = true;
  std::vector<Block> blocks_;
};

void refuse_repeated_masses(const TableFile& file, const Front& front);

}  // namespace potentia::detail::io::particles
