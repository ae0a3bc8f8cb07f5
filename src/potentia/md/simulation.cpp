#include <potentia/md/simulation.hpp>

#include <potentia/md/structure_checks.hpp>
#include <potentia/md/whole_system.hpp>

namespace potentia::detail::md {
namespace {

std::string shared_parts(const Structure& share, double skin) {
  std::string text = concatenate(std::hexfloat, joined(share.type_names), ' ', share.type_names.size(), ' ', share.step,
                                 ' ', share.time.value_or(-1), skin);
  for (int c = 0; c < 3; ++c)
    text += concatenate(std::hexfloat, share.cell.periodic[c], share.cell.vectors[c][0], share.cell.vectors[c][1],
                        share.cell.vectors[c][2]);
  return text;
}

}  // namespace

template <class Exec>
std::unique_ptr<System<Exec>> Processes<Exec>::make_system(const Exec& exec, std::unique_ptr<ForceField<Exec>> field,
                                                           const Structure& share, double skin) {
  return std::make_unique<WholeSystem<Exec>>(exec, *this, std::move(field), share, skin);
}

template <class Exec>
Simulation<Exec>::Simulation(const char* name, const Exec& exec, Processes<Exec>& processes,
                             const MakeField<Exec>& make_field,
                             const std::optional<std::map<std::string, double>>& default_masses, const Structure& share,
                             double skin, const FromCaller<Exec>& own)
    : skin_(skin),
      potential_masses_(own.masses),
      record_{share.cell,
              share.type_names,
              share.types,
              {},
              {},
              {},
              share.step,
              share.types_are_numbered,
              share.masses,
              share.element_masses,
              share.fixed,
              share.ids,
              {},
              share.time,
              share.columns,
              share.keys,
              share.continuation} {
  processes.require_same(name, "the cell, the type names, the step, the time or the skin", shared_parts(share, skin));
  check_share(name, share, processes.sum_before(static_cast<Index>(share.positions.size())));
  if (!share.fixed.empty()) record_.positions = share.positions;
  for (const auto& axes : share.fixed)
    for (int c = 0; c < 3; ++c) counts_[c] += axes[c] ? 1 : 0;
  counts_[3] = static_cast<double>(share.positions.size());
  counts_ = processes.sum(counts_);

  kinds_ =
      AtomKinds(default_masses, share, [&](const std::vector<AtomKind>& here) { return processes.from_all(here); });
  std::vector<double> mobilities;
  for (const AtomKind& kind : kinds_.all())
    for (const bool is_fixed : kind.fixed)
      mobilities.push_back(is_fixed ? 0 : default_masses ? 1 / (ev_per_mass_speed2 * kind.mass) : 1);
  mobilities_.assign(exec, mobilities);

  const std::optional<Structure> by_kinds = kinds_.with_kinds_for_types(share);
  const Structure& start = by_kinds ? *by_kinds : share;
  std::unique_ptr<ForceField<Exec>> field = make_field(start.type_names);
  if (field) processes.require_same(name, "the potential or the precision", field->fingerprint());
  system_ = processes.make_system(exec, std::move(field), start, skin);
  system_->now = {share.step, share.time.value_or(0)};
  if (own.atoms != nullptr) start_from(name, exec, *own.atoms);
  if (own.field == nullptr) return;
  added_fields().push_back(own.field);
  // A field without a cutoff has no list that would refuse them.
  for (std::size_t i = 0; i < share.positions.size(); ++i)
    if (!is_finite(share.positions[i])) fail("potentia::", name, ": the position of atom ", i, " is not finite");
}

template <class Exec>
void Simulation<Exec>::start_from(const char* name, const Exec& exec, const AtomViews<Exec>& views) {
  AtomArrays<Exec>& atoms = system_->atoms;
  if (const Index count = length(*views.positions); atoms.count != count) {
    counts_[3] = static_cast<double>(atoms.count = count);
    atoms.x.resize(exec, count), atoms.f.resize(exec, count);
    atoms.types.fill(exec, count, 0);
  }
  if (!views.types && !is_mass(kinds_.masses_after_change()[0]))
    fail("potentia::", name, ": the atoms have no mass; give them one in the structure's element_masses");
  caller_atoms(exec).check(name, exec, views);
  caller_atoms_->take(exec, views);
  record_.positions.clear();
  has_callers_types_ = true;
}

template <class Exec>
CallerAtoms<Exec>& Simulation<Exec>::caller_atoms(const Exec& exec) {
  if (caller_atoms_) return *caller_atoms_;
  // A relaxation needs no masses, but if the atoms came with their own, its states must give one for each.
  const std::vector<double>& own = record_.masses;
  const bool have_own = !own.empty() && std::all_of(own.begin(), own.end(), is_mass);
  return caller_atoms_.emplace(exec, kinds_, have_own ? masses_after_change() : kinds_.masses_after_change(),
                               system_->atoms, *mobilities_);
}

template <class Exec>
std::vector<double> Simulation<Exec>::masses_after_change() const {
  return AtomKinds(potential_masses_, record_, [](const std::vector<AtomKind>& all) { return all; })
      .masses_after_change();
}

template <class Exec>
std::exception_ptr Simulation<Exec>::try_atoms(const Exec& exec, const AtomViews<Exec>& views) {
  const ForceStatus before = system_->status();
  caller_atoms(exec).take_on_trial(exec, views);
  try {
    system_->evaluate(exec, Wanted::totals);
  } catch (const OutOfMemory&) {
    throw;
  } catch (...) {
    caller_atoms_->undo(exec);
    system_->forget_failure(exec, before);
    system_->evaluate(exec, Wanted::totals);
    return std::current_exception();
  }
  if (views.positions) record_.positions.clear();
  if (views.types) has_callers_types_ = true;
  return {};
}

template <class Exec>
std::vector<potentia::ForceField<Exec>*>& Simulation<Exec>::added_fields() {
  if (!system_->added) system_->added.emplace(kinds_.are_types() ? std::vector<int>() : kinds_.type_of_kind(), skin_);
  return system_->added->fields;
}

template <class Exec>
void Simulation<Exec>::take_types(const Exec& exec, Structure& now) const {
  now.types = system_->atoms.types.to_host(exec);
  for (int& type : now.types) type = kinds_.all()[type].type;
  if (now.masses.empty() || now.types == record_.types) return;
  const std::vector<double> masses = masses_after_change();
  for (std::size_t i = 0; i < now.types.size(); ++i)
    if (now.types[i] != record_.types[i]) now.masses[i] = masses[now.types[i]];
}

template <class Exec>
Structure Simulation<Exec>::state(const Exec& exec) const {
  Structure now = record_;
  now.cell = system_->cell();
  now.origin = system_->origin();
  now.positions = system_->positions(exec);
  if (has_callers_types_) take_types(exec, now);
  // A divided system wraps an atom into the cell and back, which changes its last bits.
  if (now.cell.vectors == record_.cell.vectors)
    for (std::size_t i = 0; i < record_.positions.size(); ++i)
      for (int c = 0; c < 3; ++c)
        if (now.fixed[i][c]) now.positions[i][c] = record_.positions[i][c];
  return now;
}

#define POTENTIA_SIMULATION(Exec) \
  template class Processes<Exec>; \
  template class Simulation<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_SIMULATION)

}  // namespace potentia::detail::md
