// Lists of structures, whose arrays come and go end to end. They run on the GPU if the build has one.
#include <python/metals.hpp>

#include <potentia/batch.hpp>
#include <potentia/io/elements.hpp>
#include <potentia/md/units.hpp>
#include <setup/batches.hpp>
#include <setup/force_fields.hpp>
#include <setup/pressure.hpp>

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include <list>

namespace potentia::python {
namespace {

using namespace nb::literals;
using Batch = detail::batch::Batch<Exec>;
using Six = std::array<double, 6>;

/// The structures of one call, and where each one's atoms start in the arrays of all.
struct StructureList {
  std::vector<Structure> structures;
  std::vector<std::size_t> starts{0};

  /// `renamed` gives the potential's names for chemical symbols. `fixed` may be empty.
  StructureList(const PotentialFiles& files, const std::map<std::string, std::string>& renamed,
                const std::vector<std::size_t>& counts, const Plain<const std::int64_t, -1>& numbers,
                const Plain<const double, -1, 3>& positions, const Plain<const double, -1, 3, 3>& cells,
                const Plain<const bool, -1, 3>& periodic, const Plain<const bool, -1, 3>& fixed)
      : structures(counts.size()) {
    for (const std::size_t count : counts) starts.push_back(starts.back() + count);
    const std::size_t atoms = starts.back();
    if (numbers.shape(0) != atoms || positions.shape(0) != atoms || (fixed.size() > 0 && fixed.shape(0) != atoms) ||
        cells.shape(0) != counts.size() || periodic.shape(0) != counts.size())
      detail::fail("the structures' arrays differ in length");

    const Names elements = files.element_names();
    std::map<std::int64_t, std::string> names;
    const auto name_of = [&](std::int64_t number) -> const std::string& {
      if (const auto known = names.find(number); known != names.end()) return known->second;
      const std::string symbol = number == 0 ? "X" : detail::io::element_symbol(number);
      const auto other = renamed.find(symbol);
      return names[number] = setup::usual_spelling(other == renamed.end() ? symbol : other->second, elements);
    };
    const auto* const places = reinterpret_cast<const Vec3*>(positions.data());
    const auto* const flags = reinterpret_cast<const Periodic*>(fixed.data());
    std::vector<std::int64_t> present;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      Structure& s = structures[i];
      const std::size_t first = starts[i], last = starts[i + 1];
      s.cell = {reinterpret_cast<const Mat3*>(cells.data())[i], reinterpret_cast<const Periodic*>(periodic.data())[i]};
      s.positions.assign(places + first, places + last);
      if (fixed.size() > 0 && std::any_of(flags + first, flags + last, [](Periodic f) { return f != Periodic{}; }))
        s.fixed.assign(flags + first, flags + last);
      present.clear();
      s.types.reserve(counts[i]);
      for (std::size_t atom = first; atom < last; ++atom) {
        const std::int64_t number = numbers.data()[atom];
        const auto type = static_cast<std::size_t>(std::find(present.begin(), present.end(), number) - present.begin());
        if (type == present.size()) present.push_back(number), s.type_names.push_back(name_of(number));
        s.types.push_back(static_cast<int>(type));
      }
    }
  }
};

/// The results in the same form. What a structure has not got is NaN.
class ResultList {
 public:
  ResultList(const std::vector<std::size_t>& starts, bool per_atom, bool relaxes)
      : starts_(starts),
        per_atom_(per_atom),
        relaxes_(relaxes),
        energy_(starts.size() - 1),
        virial_(energy_.size()),
        stress_(energy_.size()),
        forces_(starts.back(), {NAN, NAN, NAN}),
        energies_(per_atom ? starts.back() : 0, NAN),
        stresses_(energies_.size(), {NAN, NAN, NAN, NAN, NAN, NAN}),
        positions_(relaxes ? starts.back() : 0),
        cells_(relaxes ? 3 * energy_.size() : 0),
        fmax_(relaxes ? energy_.size() : 0),
        steps_(fmax_.size()) {}

  void store(std::size_t place, const Structure& start, const Evaluated& found) {
    store(place, found.error, found.results, found.stress);
    if (!per_atom_) return;
    store_atoms(place, found.results.energies, energies_);
    const double volume = detail::md::volume_of(start.cell);
    Six* next = stresses_.data() + starts_[place];
    for (const Six& virial : found.results.virials) *next++ = detail::md::stress_of(virial, volume);
  }

  void store(std::size_t place, const Structure& /*start*/, const Relaxed& found) {
    store(place, found.error, found.results, found.report.stress);
    store_atoms(place, found.structure.positions, positions_);
    std::copy_n(found.structure.cell.vectors.begin(), 3, &cells_[3 * place]);
    fmax_[place] = found.report.fmax;
    steps_[place] = found.report.steps;
  }

  nb::dict hand_over() {
    nb::dict found, errors;
    for (const auto& [place, text] : errors_)
      errors[nb::int_(place)] = nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));
    found["errors"] = errors;
    found["past_table"] = past_table_;
    found["energy"] = energy_;
    found["virial"] = to_numpy(std::move(virial_));
    found["stress"] = to_numpy(std::move(stress_));
    found["forces"] = to_numpy(std::move(forces_));
    if (per_atom_) {
      found["energies"] = to_numpy(std::move(energies_));
      found["stresses"] = to_numpy(std::move(stresses_));
    }
    if (relaxes_) {
      found["positions"] = to_numpy(std::move(positions_));
      found["cells"] = to_numpy(std::move(cells_));
      found["fmax"] = fmax_;
      found["steps"] = steps_;
    }
    return found;
  }

 private:
  void store(std::size_t place, const std::string& error, const ForceResults& results, const Six& stress) {
    if (!error.empty()) errors_[place] = error;
    if (results.status.atom_past_table) past_table_[place] = *results.status.atom_past_table;
    energy_[place] = results.totals.energy;
    virial_[place] = results.totals.virial;
    stress_[place] = stress;
    store_atoms(place, results.forces, forces_);
  }

  template <class T>
  void store_atoms(std::size_t place, const std::vector<T>& values, std::vector<T>& all) const {
    std::copy(values.begin(), values.end(), all.data() + starts_[place]);
  }

  const std::vector<std::size_t>& starts_;
  bool per_atom_, relaxes_;
  std::map<std::size_t, std::string> errors_;
  std::map<std::size_t, Index> past_table_;
  std::vector<double> energy_;
  std::vector<Six> virial_, stress_;
  std::vector<Vec3> forces_;
  std::vector<double> energies_;
  std::vector<Six> stresses_;
  std::vector<Vec3> positions_, cells_;
  std::vector<double> fmax_;
  std::vector<Index> steps_;
};

/// The batches that were used last, each with its tables and workspaces.
class BatchCache : public runtime::Resource {
 public:
  /// Calls work(batch). Meanwhile the batch is out of the cache, since a progress function may make a call of its own.
  template <class Work>
  void use(const PotentialFiles& files, const setup::BatchGroup& group, std::size_t atoms, const Work& work) {
    std::list<Entry> own;
    const auto fits = [&](const Entry& e) { return e.elements == group.elements && e.precision == group.precision; };
    if (const auto found = std::find_if(entries_.begin(), entries_.end(), fits); found != entries_.end())
      own.splice(own.begin(), entries_, found);
    else
      own.emplace_back(files, group);
    Entry& entry = own.front();
    entry.atoms = std::max(entry.atoms, atoms);
    make_room_for(entry.weight());
    work(entry.batch);
    entries_.splice(entries_.begin(), own);
  }

 private:
  /// A rough measure of memory, in atoms. A batch's tables count as 1/32 of all that is kept.
  static constexpr std::size_t most_weight = 1 << 21, weight_of_tables = most_weight / 32;

  struct Entry {
    Names elements;
    ForcePrecision precision;
    setup::Potential potential;
    Batch batch;
    std::size_t atoms = 0;  // the most that it has held at once

    Entry(const PotentialFiles& files, const setup::BatchGroup& group)
        : elements(group.elements),
          precision(group.precision),
          potential(files.potential(elements)),
          batch(potential, elements, precision) {}
    std::size_t weight() const { return std::max(atoms, weight_of_tables); }
  };

  void make_room_for(std::size_t weight) {
    auto entry = entries_.begin();
    while (entry != entries_.end() && (weight += entry->weight()) <= most_weight) ++entry;
    entries_.erase(entry, entries_.end());
  }

  std::list<Entry> entries_;  // the latest first
};

class Batches {
 public:
  explicit Batches(const PotentialFiles& files)
      : files_(files), cache_([] { return std::make_unique<BatchCache>(); }) {}

  /// Both calls use up the list. progress(done) is called about ten times a second, unless it is None.
  nb::dict evaluate(StructureList& list, const std::string& precision, bool per_atom, const nb::object& progress) {
    return run(list, precision, per_atom, false, progress, [](Batch& batch, const auto& some, const auto& options) {
      return batch.evaluate(queue(), some, options);
    });
  }

  nb::dict relax(StructureList& list, const std::string& precision, double fmax, const std::optional<std::string>& cell,
                 const std::optional<setup::Pressure>& pressure, double skin, Index steps, const nb::object& progress) {
    RelaxOptions settings = setup::relaxation_cell(pressure, cell, front).applied_to(RelaxOptions{fmax});
    settings.skin = skin;
    return run(list, precision, false, true, progress, [&](Batch& batch, const auto& some, const auto& options) {
      return batch.relax(queue(), some, settings, steps, options);
    });
  }

 private:
  template <class Work>
  nb::dict run(StructureList& list, const std::string& precision, bool per_atom, bool relaxes,
               const nb::object& progress, const Work& work) {
    const ForcePrecision wanted = setup::force_precisions.at(precision);
    std::vector<setup::BatchGroup> groups = grouping_.groups(files_, list.structures, wanted, front);
    if (groups.empty()) groups.emplace_back();  // so that bad settings are refused for an empty list too
    ResultList results(list.starts, per_atom, relaxes);
    const bool is_watched = !progress.is_none();
    std::int64_t done_before = 0;
    BatchOptions options{per_atom};
    options.progress = [&](std::int64_t done) {
      look_for_signals();
      if (!is_watched) return;
      const nb::gil_scoped_acquire held;
      progress(done_before + done);
    };
    call([&] {
      for (const setup::BatchGroup& group : groups) {
        std::vector<Structure> some;
        some.reserve(group.members.size());
        std::size_t atoms = 0;  // a host holds only one structure a thread
        for (const std::size_t place : group.members) {
          const std::size_t own = some.emplace_back(std::move(list.structures[place])).positions.size();
          atoms = detail::on_host<Exec> ? std::max(atoms, own) : atoms + own;
        }
        cache_->use(files_, group, atoms, [&](Batch& batch) {
          const auto found = work(batch, some, options);
          for (std::size_t i = 0; i < found.size(); ++i) results.store(group.members[i], some[i], found[i]);
        });
        done_before += static_cast<std::int64_t>(some.size());
      }
    });
    return results.hand_over();
  }

  const PotentialFiles& files_;
  setup::BatchGrouping grouping_;  // only used with the GIL
  Held<BatchCache> cache_;
};

}  // namespace

void bind_batches(nb::module_& m) {
  nb::class_<StructureList>(m, "StructureList")
      .def(nb::init<const PotentialFiles&, const std::map<std::string, std::string>&, const std::vector<std::size_t>&,
                    const Plain<const std::int64_t, -1>&, const Plain<const double, -1, 3>&,
                    const Plain<const double, -1, 3, 3>&, const Plain<const bool, -1, 3>&,
                    const Plain<const bool, -1, 3>&>());
  nb::class_<Batches>(m, "Batches")
      .def(nb::init<const PotentialFiles&>(), nb::keep_alive<1, 2>())
      .def("evaluate", &Batches::evaluate, "structures"_a, "precision"_a, "per_atom"_a, "progress"_a.none())
      .def("relax", &Batches::relax, "structures"_a, "precision"_a, "fmax"_a, "cell"_a.none(), "pressure"_a.none(),
           "skin"_a, "steps"_a, "progress"_a.none());
}

}  // namespace potentia::python
