// Evaluates or relaxes many structures at once, of any sizes, cells and compositions.
//
// A host gives each thread its own structures, and a device packs them into one set of arrays. The results are those of
// single calls, up to rounding. A structure that fails gets an error of its own, and the rest go on.
#pragma once

#include <potentia/relax.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace potentia {

struct BatchOptions {
  bool per_atom = false;  ///< Also gives each atom's energy and virial.
  /// It is called on the calling thread, about ten times a second and at the end, with the number of structures that
  /// are done. To end the batch, throw from it.
  std::function<void(std::int64_t)> progress{};
  /// A device takes the list in parts of at most so many atoms, or fewer if its memory runs out.
  std::int64_t atoms_per_part = 1 << 21;
};

struct Evaluated {
  std::string error;               ///< Why the structure was refused. Its energy and stress are then NaN.
  ForceResults results;            ///< The totals, the status and the forces; and the rest with `per_atom`.
  std::array<double, 6> stress{};  ///< As in Thermo; NaN if the cell has no volume.
};

struct Relaxed {
  /// Empty if it has converged. If the structure was refused or blew up, the energies are NaN, there are no forces, and
  /// `structure` is the start.
  std::string error;
  RelaxReport report;
  Structure structure;   ///< The start, with the last positions and cell.
  ForceResults results;  ///< For those positions, as in Evaluated.
  std::int64_t list_builds = 0;
};

namespace detail::batch {

template <class Exec>
struct BatchState;

/// Keeps the tables and the workspaces from one list to the next. Every call waits.
template <class Exec>
class Batch {
 public:
  /// The potential must outlive the batch, and stay as it is. Tables are made for `elements`, which are the names that
  /// the structures use. A structure with another name gets tables of its own.
  Batch(const AnyPotential<Exec>& potential, const std::vector<std::string>& elements, ForcePrecision precision);

  std::vector<Evaluated> evaluate(const Exec& exec, const std::vector<Structure>& structures,
                                  const BatchOptions& options);
  /// The batch's own precision counts, and not that of `settings`.
  std::vector<Relaxed> relax(const Exec& exec, const std::vector<Structure>& structures, const RelaxOptions& settings,
                             std::int64_t most_steps, const BatchOptions& options);

 private:
  Owner<BatchState<Exec>> state_;
};

/// The potential's elements that any of the structures names, in alphabetical order.
inline std::vector<std::string> elements_in_use(const std::map<std::string, double>& masses,
                                                const std::vector<Structure>& structures) {
  std::vector<std::string> elements;
  for (const auto& element : masses) {
    const auto names_it = [&](const Structure& structure) {
      return std::count(structure.type_names.begin(), structure.type_names.end(), element.first) > 0;
    };
    if (std::any_of(structures.begin(), structures.end(), names_it)) elements.push_back(element.first);
  }
  return elements;
}

}  // namespace detail::batch

/// The structures' type names are the potential's elements. Waits.
template <class Exec>
std::vector<Evaluated> evaluate(const Exec& exec, const PotentialRef<Exec>& potential,
                                const std::vector<Structure>& structures,
                                ForcePrecision precision = ForcePrecision::double_precision,
                                const BatchOptions& options = {}) {
  return detail::batch::Batch<Exec>(potential, detail::batch::elements_in_use(potential.masses(), structures),
                                    precision)
      .evaluate(exec, structures, options);
}

/// Relaxes each structure as Relaxation does, in at most `most_steps` steps of its own. It throws only for what would
/// fail with any structure, such as a bad setting. Waits.
template <class Exec>
std::vector<Relaxed> relax(const Exec& exec, const PotentialRef<Exec>& potential,
                           const std::vector<Structure>& structures, const RelaxOptions& settings = {},
                           std::int64_t most_steps = 10000, const BatchOptions& options = {}) {
  return detail::batch::Batch<Exec>(potential, detail::batch::elements_in_use(potential.masses(), structures),
                                    settings.precision)
      .relax(exec, structures, settings, most_steps, options);
}

}  // namespace potentia
