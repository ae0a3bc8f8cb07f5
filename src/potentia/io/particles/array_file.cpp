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
  std::vector<NpyField> fields;  // for each column, where it is within a row
  std::size_t row_stride = 0;

  void add(NpyField field, std::size_t offset) {
    field.offset += offset;
    fields.push_back(field);
  }
};

ArrayColumns columns_of_matrix(const NpyArray& array) {
  const std::size_t rows = array.shape[0], width = array.shape[1];
  ArrayColumns columns{{}, {}, array.item_size * (array.is_column_major ? 1 : width)};
  for (std::size_t i = 0; i < width; ++i)
    columns.add(array.fields[0], i * array.item_size * (array.is_column_major ? rows : 1));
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

}  // namespace

TableFile read_array_file(const std::string& path, std::string_view bytes, const ParticleOptions& options,
                          const Front& front) {
  const NpyArray array = parse_npy(path, bytes);
  const std::string where = path + ": ",
                    of_shape = concatenate(where, "the array has the shape (", joined(array.shape), ")");
  if (array.shape.size() != (array.is_structured ? 1 : 2))
    fail(of_shape, ", expected ", array.is_structured ? "one record" : "a row", " for each particle");
  const std::size_t rows = array.shape[0], width = array.shape.back();
  if (rows == 0 || array.data.empty()) fail(where, "the file has no particles");
  if (rows > INT32_MAX) fail(where, "the file has ", rows, " particles, expected at most ", INT32_MAX);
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

  result.table.masses.reserve(rows);
  result.table.positions.reserve(rows);
  result.table.velocities.reserve(places[first_velocity] != npos ? rows : 0);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto at_row = [&] { return concatenate(where, "row ", row, ": "); };
    const auto value = [&](std::size_t quantity) {
      const double found = columns.fields[places[quantity]].value(array.data.data() + row * columns.row_stride);
      if (!std::isfinite(found)) fail(at_row(), quantities[quantity], " is not finite");
      return found;
    };
    result.add_particle(places, value, at_row, front);
    result.add_labels(
        [&](std::size_t column) { return columns.fields[column].text(array.data.data() + row * columns.row_stride); });
  }
  if (!array.is_structured && options.columns.empty()) result.refuse_index_as_mass(front);
  if (!options.all_rows) refuse_repeated_masses(result, front);
  return result;
}

}  // namespace potentia::detail::io::particles
