// Particles from a .npy file.
#include <potentia/io/npy.hpp>
#include <potentia/io/particles/other_rows.hpp>

namespace potentia::detail::io::particles {
namespace {

/// The first of the quantities that a field of three values holds, or npos.
std::size_t vector_named(std::string_view name) {
  const std::string plain = plain_name(name);
  if (is_one_of(plain, "pos position positions coordinates coords xyz x r")) return 1;
  return is_one_of(plain, "vel velocity velocities vxyz v") ? first_velocity : npos;
}

/// An array as a table.
struct ArrayColumns {
  std::vector<Column> names;     // none for a matrix
  std::vector<NpyField> fields;  // for each column, where it is within what ArrayRows gives
  std::size_t row_stride = 0;

  void add(NpyField field, std::size_t offset) {
    field.offset += offset;
    fields.push_back(field);
  }
};

ArrayColumns columns_of_matrix(const NpyArray& array) {
  const std::size_t width = array.shape[1];
  ArrayColumns columns{{}, {}, array.item_size * (array.is_column_major ? 1 : width)};
  for (std::size_t i = 0; i < width; ++i) columns.add(array.fields[0], array.is_column_major ? 0 : i * array.item_size);
  return columns;
}

ArrayColumns columns_of_records(const NpyArray& array) {
  ArrayColumns columns{{}, {}, array.item_size};
  for (const NpyField& field : array.fields) {
    if (field.name.empty() || (field.count != 1 && field.count != 3)) continue;
    const Column label = read_label(field.name);
    const std::size_t first = vector_named(label.name);
    for (std::size_t c = 0; c < field.count; ++c) {
      columns.add(field, c * field.size);
      columns.names.push_back(field.count == 1 ? label
                              : first == npos  ? Column{concatenate(label.name, c), label.unit}
                                               : Column{std::string(quantities[first + c]), label.unit, first + c});
    }
  }
  return columns;
}

/// The bytes of an array's rows, a few thousand rows at a time.
class ArrayRows {
 public:
  ArrayRows(PagedFile& file, const NpyArray& array, const ArrayColumns& columns)
      : file_(file),
        array_(array),
        columns_(columns),
        is_by_columns_(array.is_column_major && !array.is_structured),
        rows_at_once_(std::max<std::size_t>((1 << 19) / columns.row_stride, 1)),
        pieces_(is_by_columns_ ? columns.fields.size() : 1) {}

  /// Where the column's field finds its value. Rows must be asked for in order.
  const char* item(std::size_t row, std::size_t column) {
    const std::size_t stride = columns_.row_stride;
    Piece& piece = pieces_[is_by_columns_ ? column : 0];
    if (row >= piece.end) {
      piece.first = row, piece.end = std::min(row + rows_at_once_, array_.shape[0]);
      const std::size_t first_item = row + (is_by_columns_ ? column * array_.shape[0] : 0);
      piece.bytes = file_.read(array_.data_start + first_item * stride, (piece.end - row) * stride);
    }
    return piece.bytes.data() + (row - piece.first) * stride;
  }

 private:
  struct Piece {
    std::size_t first = 0, end = 0;
    std::string bytes;
  };

  PagedFile& file_;
  const NpyArray& array_;
  const ArrayColumns& columns_;
  bool is_by_columns_;
  std::size_t rows_at_once_;
  std::vector<Piece> pieces_;
};

}  // namespace

TableFile read_array_file(PagedFile& file, const ParticleOptions& options, const Front& front) {
  const std::string& path = file.path();
  const NpyArray array = parse_npy(file);
  const std::string where = path + ": ",
                    of_shape = concatenate(where, "the array has the shape (", joined(array.shape), ")");
  if (array.shape.size() != (array.is_structured ? 1 : 2))
    fail(of_shape, ", expected ", array.is_structured ? "one record" : "a row", " for each particle");
  const std::size_t rows = array.shape[0], width = array.shape.back();
  if (rows == 0 || array.data_start == file.size()) fail(where, "the file has no particles");
  if (const std::size_t most = most_particles(file.shares()); rows > most)
    fail(where, "the file has ", rows, " particles, expected at most ", most);
  if (options.columns.empty() && rows >= first_velocity && rows <= quantities.size() && width > quantities.size())
    fail(of_shape, ", as if it had a row for each quantity; save its transpose, or name its columns with ",
         front.option("columns"));

  const ArrayColumns columns = array.is_structured ? columns_of_records(array) : columns_of_matrix(array);
  if (array.is_structured && options.columns.empty() && !has_mass_and_position(columns.names)) {
    std::vector<std::string> found;
    for (std::size_t i = 0; i < std::min<std::size_t>(array.fields.size(), 20); ++i)
      found.push_back(quote(array.fields[i].name));
    fail(where, "expected the fields mass, and either pos or x, y and z; found ", joined(found), ". ",
         front.option("columns"), " renames them");
  }
  TableFile result{path, {ParticleFormat::npy, {}, {}, {}}};
  const Places places = result.place_columns(array.is_structured ? where : of_shape + ": ", columns.names,
                                             columns.fields.size(), options, front);
  for (const std::size_t place : places)
    if (place != npos && !columns.fields[place].is_number())
      fail(where, array.is_structured ? "the field " + quote(columns.fields[place].name) : "the array",
           " has the type ", quote(columns.fields[place].type), ", expected float32, float64 or integers");

  result.shares = file.shares(), result.kept = file.shares().block_of(static_cast<std::int64_t>(rows));
  const std::size_t kept = result.kept.end - result.kept.first;
  result.table.masses.reserve(kept);
  result.table.positions.reserve(kept);
  result.table.velocities.reserve(places[first_velocity] != npos ? kept : 0);
  ArrayRows items(file, array, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto at_row = [&] { return concatenate(where, "row ", row, ": "); };
    const auto value = [&](std::size_t quantity) {
      const double found = columns.fields[places[quantity]].value(items.item(row, places[quantity]));
      if (!std::isfinite(found)) fail(at_row(), quantities[quantity], " is not finite");
      return found;
    };
    result.add_particle(places, value, at_row, front);
    // All ranks read the file in step, also where they keep no label.
    for (const std::size_t column : {result.id_place, result.name_place})
      if (column != npos) items.item(row, column);
    result.add_labels([&](std::size_t column) { return columns.fields[column].text(items.item(row, column)); });
  }
  if (!array.is_structured && options.columns.empty()) result.refuse_index_as_mass(front);
  if (!options.all_rows) refuse_repeated_masses(result, front);
  return result;
}

}  // namespace potentia::detail::io::particles
