#include <potentia/io/particles/table_file.hpp>

#include <potentia/io/npy.hpp>
#include <potentia/io/particles/cells.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

/// The option's columns keep the header's units, unless they have their own.
std::vector<Column> given_columns(const std::string& where, const std::vector<Column>& named, std::size_t width,
                                  const ParticleOptions& options, const Front& front) {
  std::vector<Column> given = read_labels(options.columns, list_separator);
  const bool is_open = !given.empty() && given.back().name == "...";
  if (is_open) given.pop_back();
  if (given.size() > width || (given.size() < width && !is_open))
    fail(where, "the rows have ", width, " values, but ", front.option("columns"), " names ", given.size(),
         given.size() < width ? "; end it with ... to skip the rest" : "");
  for (std::size_t i = 0; i < std::min(given.size(), named.size()); ++i)
    if (given[i].unit.empty()) given[i].unit = named[i].unit;
  if (!has_mass_and_position(given)) fail(where, front.option("columns"), " must name m, x, y and z");
  return given;
}

/// A smoothing length is the softening in some codes, and not in others. A capital H is a magnitude.
bool may_name_softening(const Column& column) {
  const std::string name = plain_name(column.name);
  return column.name == "h" || starts_with(name, "hsml") || starts_with(name, "hsmooth") ||
         starts_with(name, "smoothing") || starts_with(name, "eps") || starts_with(name, "soft") ||
         name.find("softening") != npos;
}

}  // namespace

Places TableFile::place_columns(const std::string& where, std::vector<Column> named, std::size_t width,
                                const ParticleOptions& options, const Front& front) {
  if (!options.columns.empty()) named = given_columns(where, named, width, options, front);
  if (named.empty() && width != first_velocity && width != softening_place)
    fail(where, "the rows have ", width,
         " values, and nothing names them; only m x y z and m x y z vx vy vz are known. ", "Name them as in ",
         front.option("columns", "id,m,x,y,z,vx,vy,vz"));
  if (named.empty()) named = usual_columns(width);
  for (Column& column : named) {
    const std::size_t place = table.columns.size();
    const std::string name = plain_name(column.name);
    if (name == "id" || (id_place == npos && is_one_of(name, "ids key particleid particleids starid pid iord")))
      id_place = place;
    if (name_place == npos && is_one_of(name, "name names label body star object")) name_place = place;
    if (const auto unit = unit_of_time_column(column.name, column.unit); unit && time_place == npos)
      time_place = place, time_label = *unit;
    table.columns.push_back(column.name);
    has_softening_column |= column.quantity == softening_place;
    if (options.softening && column.quantity == softening_place) column.quantity = npos;
  }
  // pandas leaves its index without a name.
  for (std::size_t i = 0; i < named.size() && id_place == npos; ++i)
    if (plain_name(named[i].name) == "index" || (i == 0 && named[i].name.empty())) id_place = i;
  const Places places = find_places(where, named, front);
  for (std::size_t quantity = 0; quantity < places.size(); ++quantity)
    if (places[quantity] != npos) unit_labels[quantity] = named[places[quantity]].unit;
  if (!options.columns.empty()) return places;
  if (const auto other = std::find_if(named.begin(), named.end(), may_name_softening);
      other != named.end() && !has_softening_column && !options.softening)
    fail(where, "the column ", quote(other->name), " may or may not be a softening. To use it, name it eps with ",
         front.option("columns"), "; to leave it out, give ", front.option("softening", "0"));
  if (places[first_velocity] == npos && named.size() >= softening_place)
    front.warn(concatenate(where, "no columns are named vx, vy and vz, so there are no velocities; ",
                           front.option("columns"), " renames columns"));
  return places;
}

void TableFile::Seen::add(double mass, const Vec3& position) {
  if (rows++ == 0) {
    first_mass = mass;
  } else {
    masses_count_up = masses_count_up && mass == last_mass + 1;
    masses_are_equal = masses_are_equal && mass == last_mass;
  }
  last_mass = mass, last_position = position;
}

void TableFile::refuse_index_as_mass(const Front& front) const {
  // A few bodies may well have the masses 1, 2 and 3.
  if (seen.rows < 2 || (seen.first_mass != 0 && (seen.first_mass != 1 || seen.rows < 5))) return;
  if (seen.masses_count_up)
    fail(path, ": the first column counts up from ", seen.first_mass,
         ", so it may be an index and not the mass; name the columns with ", front.option("columns"));
}

TableFile read_table_file(const std::string& path, std::optional<ParticleFormat> format, const ParticleOptions& options,
                          const Front& front, const Shares& shares) {
  PagedFile file(path, shares, [&](std::string_view start) {
    if (starts_with(start, "PK\3\4"))
      fail(path, ": this is an archive, such as numpy.savez writes; save one array with numpy.save");
    if (starts_with(start, "\x89HDF"))
      fail(path, ": this is an HDF5 file; read it with h5py, and save its particles with numpy.save");
    if (format && (format == ParticleFormat::npy) != is_npy(start))
      fail(path,
           is_npy(start) ? ": this is a .npy file, not a text table" : ": this does not start as a .npy file does");
    return is_npy(start);
  });
  if (is_npy(file.from(0))) return read_array_file(file, options, front);
  return read_text_table(file, format, options, front);
}

}  // namespace potentia::detail::io::particles
