// All that a particle table says. src/setup converts its units, and chooses G.
// Several processes all read every row, so they come to the same decisions and errors. Each keeps only its share.
#pragma once

#include <potentia/io/particles/columns.hpp>
#include <potentia/io/particles/state_file.hpp>
#include <potentia/io/particles/stated_time.hpp>

namespace potentia::detail::io::particles {

struct TableFile {
  std::string path;
  ParticleTable table;  ///< With the numbers as the file has them, and no units yet.
  std::array<std::string, quantities.size()> unit_labels{};
  bool has_velocities = false, has_softening_column = false, is_from_amuse = false, is_from_mcluster = false;
  std::int64_t remark_on_units = 0;  ///< The line of a comment or title that speaks of units.
  ParticleLabels labels{};
  std::vector<StatedTime> times{};
  std::array<Vec3, 2> offsets{};  ///< The position and velocity of the frame in which PeTar writes a cluster.
  std::string offsets_warning{};  ///< For a caller that does not add them.
  std::optional<StateKeys> state{};
  std::vector<double> memory{};  ///< Of a state's integrator: the part for the whole run, and for these particles.

  Shares shares{};
  Shares::Block kept{0, INT64_MAX};  ///< The rows that the table and the labels take.
  /// Of all rows so far, whether they are kept or not.
  struct Seen {
    std::int64_t rows = 0;
    double first_mass = 0, last_mass = 0;
    Vec3 last_position{};
    bool masses_count_up = true, masses_are_equal = true;

    void add(double mass, const Vec3& position);
  } seen{};
  bool keeps_last_row() const { return seen.rows > kept.first && seen.rows <= kept.end; }

  /// The columns of ids, names and the time, or npos. place_columns() finds them.
  std::size_t id_place = npos, name_place = npos, time_place = npos;
  std::string time_label{};

  /// Settles which column holds which quantity. `named` is empty without a header; a row has `width` values.
  /// `where` starts a message, as "file:3: " does.
  Places place_columns(const std::string& where, std::vector<Column> named, std::size_t width,
                       const ParticleOptions& options, const Front& front);

  /// value(quantity) gives a finite number. where() starts a message.
  template <class Value, class Where>
  void add_particle(const Places& places, const Value& value, const Where& where, const Front& front) {
    const double mass = value(0);
    if (mass < 0)
      fail(where(), "the mass is negative; if the columns have another order, name them with ",
           front.option("columns"));
    seen.add(mass, {value(1), value(2), value(3)});
    has_velocities = places[first_velocity] != npos;
    const bool has_softening = places[softening_place] != npos;
    const Vec3 velocity = has_velocities ? Vec3{value(4), value(5), value(6)} : Vec3{};
    double softening = 0;
    try {
      if (has_softening) softening = value(softening_place);
      if (softening < 0) fail(where(), "the softening is negative");
    } catch (const Error& error) {
      fail(error.what(), "; ", front.option("softening"), " takes the place of that column");
    }
    if (!keeps_last_row()) return;
    table.masses.push_back(mass);
    table.positions.push_back(seen.last_position);
    if (has_velocities) table.velocities.push_back(velocity);
    if (has_softening) table.softenings.push_back(softening);
  }

  /// text(column) gives a cell of the row that was last added. Ranks ask for different cells.
  template <class Text>
  void add_labels(const Text& text) {
    if (id_place != npos && keeps_last_row()) labels.ids.push_back(text(id_place));
    if (name_place != npos && keeps_last_row()) labels.names.push_back(text(name_place));
    if (time_place == npos) return;
    // Two times are enough to show that the table has several.
    if (std::string time = text(time_place);
        !time.empty() && (seen.rows == 1 || (times.size() < 2 && (times.empty() || time != times.back().number))))
      times.push_back({std::move(time), time_label});
  }

  /// For columns that nothing names.
  void refuse_index_as_mass(const Front& front) const;
};

inline std::int64_t most_particles(const Shares& shares) { return std::int64_t{INT32_MAX} * shares.count; }

TableFile read_table_file(const std::string& path, std::optional<ParticleFormat> format, const ParticleOptions& options,
                          const Front& front, const Shares& shares = {});
/// A matrix with a row for each particle, or a structured array whose fields are named as columns are.
TableFile read_array_file(PagedFile& file, const ParticleOptions& options, const Front& front);
TableFile read_text_table(PagedFile& file, std::optional<ParticleFormat> format, const ParticleOptions& options,
                          const Front& front);

}  // namespace potentia::detail::io::particles
