#include <potentia/io/xyz_names.hpp>

#include <potentia/io/lammps.hpp>
#include <potentia/io/own_keys.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

void mark_as_input(CommentItems& items, std::string_view name) {
  for (CommentItem& item : items)
    if (item.name == name && item.value && !item.text.empty())
      item.text = concatenate("input_", name, '=', in_quotes(*item.value));
}

std::optional<double> finite_value(const std::optional<std::string>& text) {
  const auto number = to_number(trimmed(text.value_or("")), Notation::fortran);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

/// Other programs' Time may be in any unit. It is LAMMPS's only beside LAMMPS's Timestep.
void take_lammps_clock(CommentItems& items, StructureFile& result) {
  const auto step = to_step(value_of(items, "timestep").value_or(""));
  if (!step) return;
  result.structure.step = *step;
  result.lammps_time = finite_value(take_value(items, "time"));
  for (const char* name : {"timestep", "temperature"}) take_value(items, name);
}

void take_clock(const std::string& where, CommentItems& items, StructureFile& result) {
  const auto step = value_of(items, "step"), time = value_of(items, "time_ps");
  if (!step) take_lammps_clock(items, result);
  const auto take = [&](const char* name, const std::string& value, bool is_sound, const char* expected) {
    if (is_sound) return static_cast<void>(take_value(items, name));
    result.clock_doubt = concatenate(where, name, " is ", quote(value), ", which is not ", expected);
    mark_as_input(items, name);
  };
  if (step) {
    result.structure.step = to_step(*step).value_or(0);
    take("step", *step, to_step(*step).has_value(), "a count");
  }
  if (time) {
    result.structure.time = finite_value(time);
    take("time_ps", *time, result.structure.time.has_value(), "a number");
  }
}

void take_units(const std::string& where, CommentItems& items, StructureFile& result) {
  for (const std::string_view name : split("unit units length_unit length_units pos_unit position_units")) {
    const std::string value = lower_case(value_of(items, name).value_or(""));
    if (value.empty()) continue;
    if (const auto style = lammps_units(value))
      result.units = *style;
    else if (const auto length = length_unit_named(value))
      result.units.length = length;
    else
      result.length_doubt = concatenate(where, name, " is ", quote(value), ", which is no unit of length known here");
    if (result.units.length != 1 || result.units.speed.value_or(1) != 1) mark_as_input(items, name);
  }
}

}  // namespace

ColumnMeaning meaning_of_column(std::string_view name) {
  using Is = ColumnMeaning;
  // Atomsk writes vx and fixx, and pymatgen selective_dynamics.
  constexpr std::pair<std::string_view, ColumnMeaning> meanings[] = {
      {"pos positions", {Is::position}},
      {"velo vel velocity velocities", {Is::velocity}},
      {"vx", {Is::velocity, 0}},
      {"vy", {Is::velocity, 1}},
      {"vz", {Is::velocity, 2}},
      {"momenta", {Is::momentum}},
      {"mass masses", {Is::mass}},
      {"move_mask selective_dynamics", {Is::may_move}},
      {"fix fixed frozen", {Is::is_fixed}},
      {"fixx", {Is::is_fixed, 0}},
      {"fixy", {Is::is_fixed, 1}},
      {"fixz", {Is::is_fixed, 2}},
      {"force forces fx fy fz energy energies stress stresses virial virials", {Is::result}}};
  const std::string lower = lower_case(name);
  for (const auto& [names, meaning] : meanings)
    if (is_one_of(lower, names)) return meaning;
  return {};
}

void store_values(Structure& s, const ColumnMeaning& meaning, std::size_t atom, const double* values,
                  std::size_t width) {
  const auto entry = [atom](auto& array) -> auto& {
    if (array.size() <= atom) array.resize(atom + 1);
    return array[atom];
  };
  if (meaning.quantity == ColumnMeaning::mass) entry(s.masses) = values[0];
  for (int c = 0; c < 3; ++c) {
    if (meaning.axis >= 0 && meaning.axis != c) continue;
    const double value = values[width == 3 ? c : 0];
    if (meaning.quantity == ColumnMeaning::position) entry(s.positions)[c] = value;
    if (meaning.quantity == ColumnMeaning::velocity) entry(s.velocities)[c] = value;
    if (meaning.quantity == ColumnMeaning::momentum) entry(s.momenta)[c] = value;
    if (meaning.is_flag()) entry(s.fixed)[c] |= (value != 0) == (meaning.quantity == ColumnMeaning::is_fixed);
  }
}

std::optional<std::string> value_of(const CommentItems& items, std::string_view name) {
  for (auto item = items.rbegin(); item != items.rend(); ++item)
    if (item->name == name && item->value) return item->value;
  return {};
}

std::optional<std::string> take_value(CommentItems& items, std::string_view name) {
  for (CommentItem& item : items)
    if (item.name == name && item.value) item.text.clear();
  return value_of(items, name);
}

void take_keys(const std::string& where, CommentItems& items, StructureFile& result) {
  // A state that another program has read and written again still shows by these two keys.
  take_own_keys(where, items, result.is_own || (value_of(items, "step") && value_of(items, "time_ps")), result);
  take_clock(where, items, result);
  take_units(where, items, result);
  if (const std::string unit = lower_case(take_value(items, "velocity_unit").value_or(""));
      is_one_of(unit, "a/ps a/fs"))
    result.units.speed = unit == "a/ps" ? 1 : 1000;
  for (const std::string_view name : split("energy free_energy potential_energy stress virial potentia_error"))
    take_value(items, name);
}

std::optional<double> length_unit_named(std::string_view name) {
  const std::string lower = lower_case(name);
  if (is_one_of(lower, "a aa ang angs angstrom angstroms angstroem \xC3\x85 \xC3\xA5")) return 1;
  if (is_one_of(lower, "bohr bohrs a0 au a.u. atomic atomic_unit atomic_units")) return angstrom_per_bohr;
  if (is_one_of(lower, "nm nanometer nanometre")) return 10;
  return {};
}

}  // namespace potentia::detail::io
