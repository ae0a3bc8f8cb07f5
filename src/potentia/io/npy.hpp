// An array as numpy.save writes it: format versions 1 to 3, plain or structured.
#pragma once

#include <potentia/io/paged_file.hpp>

namespace potentia::detail::io {

inline bool is_npy(std::string_view start) { return starts_with(start, "\x93NUMPY"); }

/// A part of an array's items. A plain array has one, without a name.
struct NpyField {
  std::string name;
  std::string type;                  ///< NumPy's code, such as "<f8".
  std::size_t offset = 0, size = 0;  ///< In bytes: within an item, and of one value.
  std::size_t count = 1;             ///< Of values.
  char kind = 'V';                   ///< The code's letter.
  bool is_big_endian = false;

  /// Whether it is float32, float64 or an integer.
  bool is_number() const;
  /// The first value of such a field.
  double value(const char* item) const;
  /// A number with all of its digits, or a string in UTF-8. It is empty for any other type.
  std::string text(const char* item) const;
};

struct NpyArray {
  std::vector<std::size_t> shape;
  bool is_column_major = false, is_structured = false;
  std::vector<NpyField> fields;
  std::size_t item_size = 0;
  std::size_t data_start = 0;  ///< The items fill the file from this byte on.
};

/// Takes a file for which is_npy() holds.
NpyArray parse_npy(PagedFile& file);

}  // namespace potentia::detail::io
