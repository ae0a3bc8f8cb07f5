// What an ASE Atoms says in its arrays and its info. It is taken as the same frame of extended XYZ would be.
#include <python/metals.hpp>

#include <potentia/io/own_keys.hpp>

#include <nanobind/stl/map.h>

namespace potentia::python {
namespace {

using namespace nb::literals;
using namespace detail::io;
using Arrays = std::map<std::string, Plain<const double, -1, -1>>;
using Info = std::map<std::string, std::string>;

/// Returns the names of the arrays that hold velocities. An Atoms' own momenta and masses win over other programs'.
Names take_arrays(const Arrays& arrays, StructureFile& file) {
  Names velocity_arrays;
  for (const auto& [name, values] : arrays) {
    const ColumnMeaning meaning = meaning_of_column(name);
    const std::size_t width = values.shape(1);
    if (!meaning.is_used() || meaning.quantity == ColumnMeaning::position) continue;
    if (!meaning.fits(static_cast<Index>(width)) || values.shape(0) != file.structure.types.size())
      detail::fail("atoms.arrays['", name, "'] has ", width, " values an atom, expected ", meaning.width());
    if (meaning.quantity == ColumnMeaning::velocity) velocity_arrays.push_back(name);
    if (meaning.quantity == ColumnMeaning::velocity && arrays.count("momenta") > 0) continue;
    if (meaning.quantity == ColumnMeaning::mass && name != "masses" && arrays.count("masses") > 0) continue;
    if (meaning.quantity == ColumnMeaning::velocity && meaning.axis < 0 && !file.structure.velocities.empty())
      detail::fail("atoms.arrays has several velocities, ", detail::joined(velocity_arrays), "; delete all but one");
    for (std::size_t atom = 0; atom < values.shape(0); ++atom)
      store_values(file.structure, meaning, atom, values.data() + atom * width, width);
  }
  return velocity_arrays;
}

/// ASE keeps none of the signs by which a file shows that Potentia wrote it. But a state without momenta has few keys.
bool is_state_without_momenta(const Arrays& arrays, const Info& info) {
  const auto is_own_key = [](const auto& item) { return is_one_of(item.first, "step time_ps Origin"); };
  return arrays.count("velo") > 0 && arrays.count("momenta") == 0 && info.count("step") > 0 &&
         (info.count("velocity_unit") > 0 || std::all_of(info.begin(), info.end(), is_own_key));
}

/// A file that Potentia wrote has `velo` beside the momenta, and ASE changes only those.
bool has_new_momenta(const Arrays& arrays, const Structure& s) {
  const auto velo = arrays.find("velo");
  if (velo == arrays.end() || velo->second.size() != 3 * s.velocities.size()) return false;
  const auto* const stored = reinterpret_cast<const Vec3*>(velo->second.data());
  for (std::size_t i = 0; i < s.velocities.size(); ++i)
    if (detail::norm(detail::combine({1, -1, 0}, {s.velocities[i], stored[i], {}})) >
        1e-5 * (1 + detail::norm(stored[i])))
      return true;
  return false;
}

/// Returns the keys that a run outdates.
Names take_info(const Info& info, StructureFile& file) {
  CommentItems items;
  for (const auto& [name, value] : info) items.push_back({lower_case(name), value, name});
  take_keys("atoms.info: ", items, file);
  if (file.units.length.value_or(1) != 1)
    detail::fail(
        "atoms.info names a unit of length that is not angstrom; convert the positions and the cell, and delete that "
        "key");
  Names outdated;
  auto item = items.begin();
  for (const auto& entry : info)
    if ((item++)->text.empty()) outdated.push_back(entry.first);
  return outdated;
}

/// `standard_masses` are ASE's for the atoms' symbols, and `elements` their names in the potential. A flag `takes_...`
/// is false if an argument takes the place of what the atoms say.
nb::dict read_atoms(const Names& elements, const Plain<const int, -1>& types,
                    const Plain<const double, -1>& standard_masses, const Arrays& arrays, const Info& info,
                    const std::optional<std::string>& velocity_unit, bool takes_velocities, bool takes_masses,
                    bool takes_clock) {
  StructureFile file;
  file.path = "atoms";
  Structure& s = file.structure;
  s.type_names = elements;
  s.types = rows_of<int>(types);
  const Names velocity_arrays = take_arrays(arrays, file), outdated_keys = take_info(info, file);
  if (std::all_of(s.masses.begin(), s.masses.end(), [](double mass) { return mass == 0; })) s.masses.clear();
  // A state that has no masses goes on with the potential's.
  if (is_state_without_momenta(arrays, info)) {
    file.units.speed = file.units.speed.value_or(1);
    if (info.count("potentia_format") == 0 && !s.continuation) s.continuation = Continuation{};  // of format 1
  } else {
    file.implied_masses = rows_of<double>(standard_masses);
  }
  if (!takes_masses && s.masses.empty()) s.masses = file.implied_masses;

  StructureOptions options{-1, setup::velocity_units.if_given(velocity_unit)};
  if (!takes_clock) options.first_step = 0;
  const setup::Purpose purpose{setup::Purpose::dynamics, false, !takes_velocities};
  // ASE leaves the velocities of fixed atoms as they are, so those are no news.
  auto fixed = std::exchange(s.fixed, {});
  setup::settle_motion(file, options, purpose, front);
  setup::settle_masses(file, {}, {}, purpose, front);
  setup::turn_momenta_into_velocities(s);

  // A stored state without a fingerprint has only these signs that it is no longer the stored one.
  const bool is_changed = !takes_velocities || has_new_momenta(arrays, s);
  if (s.continuation && !s.continuation->fingerprint && is_changed) s.continuation.reset();

  nb::dict found;
  found["velocities"] = to_numpy(std::move(s.velocities));
  found["masses"] = to_numpy(std::move(s.masses));
  found["fixed"] = to_numpy(std::move(fixed));
  found["step"] = s.step;
  found["time"] = s.time;
  found["continuation"] = s.continuation ? std::optional(continuation_text(*s.continuation)) : std::nullopt;
  found["velocity_arrays"] = velocity_arrays;
  found["outdated_keys"] = outdated_keys;
  return found;
}

}  // namespace

void bind_atoms(nb::module_& m) {
  m.def("read_atoms", read_atoms, "elements"_a, "types"_a, "standard_masses"_a, "arrays"_a, "info"_a,
        "velocity_unit"_a.none(), "takes_velocities"_a, "takes_masses"_a, "takes_clock"_a);
  m.def("is_known_column", [](const std::string& name) { return meaning_of_column(name).is_used(); });
  m.def("may_fix_atoms", [](const std::string& name) { return meaning_of_column(name).is_flag(); });
}

}  // namespace potentia::python
