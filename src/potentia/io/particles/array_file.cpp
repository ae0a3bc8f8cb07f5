#include <potentia/io/particles/array_file.hpp>

#include <potentia/io/npy.hpp>
#include <potentia/io/particles/softening.hpp>
#include <potentia/io/particles/table_units.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

/// The first of the quantities that a field of three values holds, or npos.
std::size_t vector_named(std::string_view name) {
  const std::string plain = plain_name(name);
  if (is_one_of(plain, "pos position positions coordinates coords xyz x r")) return 1;
  return is_one_of(plain, "vel velocity velocities vxyz v") ? first_velocity : npos;
}

class ArrayReader {
 public:
  ArrayReader(const std::string& path, std::string_view bytes) : array_(parse_npy(path, bytes)), where_(path + ": ") {
    result_.path = path;
    result_.table.format = ParticleFormat::npy;
  }

  TableFile read() {
    if (array_.is_structured)
      take_fields();
    else
      take_matrix();
    const std::size_t rows = array_.shape[0];
    if (rows == 0) fail(where_, "the file has no particles");
    if (rows > INT32_MAX) fail(where_, "the file has ", rows, " particles, expected at most ", INT32_MAX);
    places_ = find_places(where_, columns_);
    for (const std::size_t place : places_)
      if (place != npos && !values_[place].is_number())
        fail(where_, array_.is_structured ? "the field " + quote(values_[place].name) : "the array", " has the type ",
             quote(values_[place].type), ", expected float32, float64 or integers");
    if (!has_velocities() && array_.is_structured && columns_.size() >= quantities.size())
      result_.warnings.push_back(where_ + "no fields are named vel, or vx, vy and vz, so there are no velocities");
    softening_ = find_softening(where_, columns_, result_.warnings);

    ParticleTable& table = result_.table;
    table.masses.reserve(rows);
    table.positions.reserve(rows);
    table.velocities.reserve(has_velocities() ? rows : 0);
    for (std::size_t row = 0; row < rows; ++row) read_row(row);
    apply_labels(result_, where_, columns_, places_, softening_.unit, solar_mass);
    return std::move(result_);
  }

 private:
  bool has_velocities() const { return places_[first_velocity] != npos; }

  template <class... Parts>
  [[noreturn]] void refuse_shape(const Parts&... parts) const {
    fail(where_, "the array has the shape (", joined(array_.shape), ")", parts...);
  }

  void add_column(const Column& column, NpyField field, std::size_t offset) {
    field.offset += offset;
    columns_.push_back(column);
    values_.push_back(field);
  }

  void take_matrix() {
    constexpr const char* expected = ", expected a row of m x y z, or of m x y z vx vy vz, for each particle";
    if (array_.shape.size() != 2) refuse_shape(expected);
    const std::size_t rows = array_.shape[0], width = array_.shape[1];
    const bool is_usual = width == first_velocity || width == quantities.size() || width == quantities.size() + 1;
    if (!is_usual && rows >= first_velocity && rows <= quantities.size() + 1 && width > rows)
      refuse_shape(", as if it had a row for each quantity; save its transpose");
    if (width != first_velocity && width < quantities.size()) refuse_shape(expected);
    if (width > quantities.size())
      result_.warnings.push_back(concatenate(where_, "the first seven of the ", width,
                                             " columns are taken as m x y z vx vy vz; a softening needs a structured "
                                             "array, with a field of that name"));
    row_stride_ = array_.item_size * (array_.is_column_major ? 1 : width);
    const std::size_t column_stride = array_.item_size * (array_.is_column_major ? rows : 1);
    for (std::size_t q = 0; q < std::min(width, quantities.size()); ++q)
      add_column(read_label(quantities[q]), array_.fields[0], q * column_stride);
  }

  void take_fields() {
    if (array_.shape.size() != 1) refuse_shape(", expected one record for each particle");
    row_stride_ = array_.item_size;
    Words names;
    for (const NpyField& field : array_.fields) {
      if (field.name.empty()) continue;  // padding
      if (names.size() < 20) names.push_back(field.name);
      const Column label = read_label(field.name);
      const std::size_t first = field.count == 3 ? vector_named(label.name) : npos;
      if (field.count == 1) add_column(label, field, 0);
      for (std::size_t c = 0; c < 3 && first != npos; ++c)
        add_column({std::string(quantities[first + c]), label.unit, first + c}, field, c * field.size);
    }
    if (has_mass_and_position(columns_)) return;
    std::vector<std::string> quoted(names.size());
    std::transform(names.begin(), names.end(), quoted.begin(), quote);
    fail(where_, "expected the fields mass, and either pos or x, y and z; found ", joined(quoted));
  }

  void read_row(std::size_t row) {
    const char* const item = array_.data.data() + row * row_stride_;
    const auto where = [&] { return concatenate(where_, "row ", row, ": "); };
    const auto value = [&](std::size_t quantity) {
      const double found = values_[places_[quantity]].value(item);
      if (!std::isfinite(found)) fail(where(), quantities[quantity], " is not finite");
      return found;
    };
    ParticleTable& table = result_.table;
    table.masses.push_back(value(0));
    if (table.masses.back() < 0) fail(where(), "the mass is negative");
    table.positions.push_back({value(1), value(2), value(3)});
    if (has_velocities()) table.velocities.push_back({value(4), value(5), value(6)});
    if (softening_.column == npos) return;
    const NpyField& field = values_[softening_.column];
    softening_.take(field.is_number() ? std::optional(field.value(item)) : std::nullopt, result_, where);
  }

  NpyArray array_;
  std::string where_;
  std::vector<Column> columns_;
  std::vector<NpyField> values_;  // for each column, where it is within a row
  std::size_t row_stride_ = 0;
  Places places_{};
  SofteningColumn softening_;
  TableFile result_;
};

}  // namespace

TableFile read_array_file(const std::string& path, std::string_view bytes) { return ArrayReader(path, bytes).read(); }

}  // namespace potentia::detail::io::particles
