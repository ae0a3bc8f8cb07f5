// The file is a magic string, a version, the header's length, the header, and the items. The header is a Python
// literal:
//
//   {'descr': [('mass', '<f8'), ('pos', '<f4', (3,))], 'fortran_order': False, 'shape': (1000,), }
#include <potentia/io/npy.hpp>

#include <potentia/io/writing.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace potentia::detail::io {
namespace {

std::uint64_t bits_of(const char* bytes, std::size_t size, bool is_big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i)
    bits = bits << 8 | static_cast<unsigned char>(bytes[is_big_endian ? i : size - 1 - i]);
  return bits;
}

template <class Real, class Bits>
double real_of(Bits bits) {
  Real value = 0;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

/// A string or a bare word; or a list, tuple or dictionary, whose keys and values then alternate.
struct Literal {
  std::string_view text;
  std::vector<Literal> items;
  bool is_sequence = false;
};

class NpyHeader {
 public:
  NpyHeader(const std::string& path, std::string_view text) : path_(path), rest_(text) {}

  NpyArray read() {
    const Literal dictionary = literal(0);
    const Literal& type = entry(dictionary, "descr");
    const std::string_view order = entry(dictionary, "fortran_order").text;
    if (!is_one_of(order, "True False")) refuse();
    NpyArray array;
    array.shape = extents(entry(dictionary, "shape"));
    array.is_column_major = order == "True";
    array.is_structured = type.is_sequence;
    array.fields = type.is_sequence ? fields_of(type) : std::vector{simple_field(type.text)};
    array.item_size = end_of(array.fields);
    return array;
  }

  /// The product, within a limit that keeps sums of sizes from overflowing.
  std::size_t times(std::size_t size, const std::vector<std::size_t>& factors) const {
    for (const std::size_t factor : factors) {
      if (static_cast<double>(size) * static_cast<double>(factor) > 0x1p44)
        fail(path_, ": the .npy header describes more than 2^44 bytes");
      size *= factor;
    }
    return size;
  }

 private:
  [[noreturn]] void refuse() const { fail(path_, ": the .npy header is damaged"); }

  bool takes(std::string_view signs) {
    rest_ = trimmed(rest_);
    if (rest_.find_first_of(signs) != 0) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Literal literal(int depth) {
    constexpr int deepest = 32;
    Literal result;
    if (takes("{[(")) {
      if (depth == deepest) refuse();
      result.is_sequence = true;
      for (; !takes("}])"); takes(",:")) result.items.push_back(literal(depth + 1));
      return result;
    }
    const bool is_string = rest_.find_first_of("'\"") == 0;
    std::size_t end = is_string ? 1 : rest_.find_first_of(" ,:}])");
    while (is_string && end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
    if (end == 0 || end >= rest_.size()) refuse();
    result.text = is_string ? rest_.substr(1, end - 1) : rest_.substr(0, end);
    rest_.remove_prefix(is_string ? end + 1 : end);
    return result;
  }

  const Literal& entry(const Literal& dictionary, std::string_view key) const {
    for (std::size_t i = 0; i + 1 < dictionary.items.size(); i += 2)
      if (dictionary.items[i].text == key) return dictionary.items[i + 1];
    refuse();
  }

  /// Python 2 put an L after the digits, and a time has its unit there.
  std::size_t count_in(std::string_view word) const {
    const auto count = to_integer(word.substr(0, word.find_first_of("L[")));
    if (!count || *count < 0) refuse();
    return *count;
  }

  std::vector<std::size_t> extents(const Literal& shape) const {
    if (!shape.is_sequence) refuse();
    std::vector<std::size_t> result;
    result.reserve(shape.items.size());
    for (const Literal& extent : shape.items) result.push_back(count_in(extent.text));
    return result;
  }

  NpyField simple_field(std::string_view code) const {
    if (code.size() < 2 || code.find_first_of("<>|") != 0) refuse();
    if (code[1] == 'O') fail(path_, ": the array holds pickled Python objects; save an array of numbers");
    NpyField field;
    field.type = code;
    field.kind = code[1];
    field.is_big_endian = code[0] == '>';
    field.size = times(field.kind == 'U' ? 4 : 1, {count_in(code.substr(2))});
    return field;
  }

  std::size_t end_of(const std::vector<NpyField>& fields) const {
    return fields.empty() ? 0 : fields.back().offset + times(fields.back().size, {fields.back().count});
  }

  /// Each is (name, type) or (name, type, shape). A name may be (title, name), and a type a list of fields again.
  std::vector<NpyField> fields_of(const Literal& list) const {
    std::vector<NpyField> fields;
    for (const Literal& tuple : list.items) {
      const std::vector<Literal>& parts = tuple.items;
      if (parts.size() != 2 && parts.size() != 3) refuse();
      NpyField field = simple_field(parts[1].is_sequence ? concatenate("|V", end_of(fields_of(parts[1])))
                                                         : std::string(parts[1].text));
      field.name = parts[0].items.empty() ? parts[0].text : parts[0].items.back().text;
      field.offset = end_of(fields);
      if (parts.size() == 3) field.count = times(1, extents(parts[2]));
      fields.push_back(field);
    }
    return fields;
  }

  const std::string& path_;
  std::string_view rest_;
};

}  // namespace

bool NpyField::is_number() const {
  const bool is_integer = kind == 'i' || kind == 'u';
  return size == 4 || size == 8 ? is_integer || kind == 'f' : is_integer && (size == 1 || size == 2);
}

double NpyField::value(const char* item) const {
  const std::uint64_t bits = bits_of(item + offset, size, is_big_endian);
  if (kind == 'f') return size == 8 ? real_of<double>(bits) : real_of<float>(static_cast<std::uint32_t>(bits));
  if (kind == 'u') return static_cast<double>(bits);
  const std::uint64_t sign = std::uint64_t{1} << (8 * size - 1);
  return static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign));
}

std::string NpyField::text(const char* item) const {
  if (is_number()) {
    const std::uint64_t bits = bits_of(item + offset, size, is_big_endian);
    if (kind != 'f' && size == 8) return kind == 'u' ? std::to_string(bits) : std::to_string(std::int64_t(bits));
    const double number = value(item);
    const bool is_whole = std::abs(number) < 0x1p63 && number == std::floor(number);
    return is_whole ? std::to_string(static_cast<std::int64_t>(number)) : number_text(number);
  }
  std::string result;
  const std::size_t width = kind == 'U' ? 4 : 1;
  for (std::size_t i = 0; (kind == 'U' || kind == 'S') && i < size; i += width) {
    const std::uint64_t code = bits_of(item + offset + i, width, is_big_endian);
    if (code == 0) break;
    // UTF-8 puts six bits into each byte after the first.
    const int more = kind == 'S' || code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    result += static_cast<char>(more == 0 ? std::max<std::uint64_t>(code, ' ') : 0xff80 >> more | code >> 6 * more);
    for (int k = more - 1; k >= 0; --k) result += static_cast<char>(0x80 | (code >> 6 * k & 0x3f));
  }
  return result;
}

NpyArray parse_npy(PagedFile& file) {
  constexpr std::size_t longest_header = 1 << 20;
  const std::string& path = file.path();
  std::size_t start = 0;
  const auto take = [&](std::size_t size) {
    if (size > file.size() - start) fail(path, ": the file ends within its .npy header");
    return file.read(std::exchange(start, start + size), size);
  };
  const int version = static_cast<unsigned char>(take(8)[6]);
  if (version < 1 || version > 3) fail(path, ": the .npy version is ", version, ", expected 1 to 3");
  const std::string length = take(version == 1 ? 2 : 4);
  const std::size_t header_size = bits_of(length.data(), length.size(), false);
  if (header_size > longest_header)
    fail(path, ": the .npy header has ", header_size, " bytes, expected at most ", longest_header);
  const std::string text = take(header_size);
  NpyHeader header(path, text);
  NpyArray array = header.read();
  const std::size_t size = header.times(array.item_size, array.shape), found = file.size() - start;
  if (size < found && is_npy(file.read(start + size, 8)))
    fail(path, ": the file holds several arrays; give each a file of its own");
  if (size != found) fail(path, ": the file has ", found, " bytes of data, but its header describes ", size);
  array.data_start = start;
  return array;
}

}  // namespace potentia::detail::io
