// From a particle table or a state, and the options, to the start of an N-body run; and from a run back to a state.
#pragma once

#include <setup/nbody_settings.hpp>
#include <setup/particles.hpp>

namespace potentia::setup {

struct NBodyInput {
  GravityInput gravity{};
  NBodySettings settings{};            ///< But for G and the softening, which `gravity` has.
  std::optional<double> start_time{};  ///< Over the file's.
  bool at_rest = false;                ///< Starts without the file's velocities, if it has any.
  bool change_options = false;         ///< Lets the options differ from those that a state records.
};

/// All that a state holds, or one process's share of that.
struct NBodySystem {
  ParticleTable table;  ///< It has softenings only if the particles have their own.
  detail::io::particles::ParticleLabels labels{};
  double time = 0;
  NBodySettings settings{};  ///< Completed.
  std::vector<double> memory{};
  std::optional<double> first_energy{};  ///< Of the run that the memory belongs to.
  std::string run{};                     ///< What the command needs for --resume.

  // These are not written.
  ParticleSystem::Source source_of_G = ParticleSystem::Source::option;
  bool is_state = false, has_changed_options = false;
  detail::io::Shares shares{};
  std::int64_t first_row = 0;  ///< Of this share.

  /// Such as "'Sun'", "id 17" or "row 3", for a particle of this share.
  std::string name_of(std::int64_t particle) const;
};

NBodySystem load_nbody_system(const std::string& path, const NBodyInput& input, const Front& front);
/// Continues a state as it is, and refuses any other table.
NBodySystem load_nbody_state(detail::io::PagedFile text, const Front& front);
NBodySettings recorded_settings(const detail::io::particles::StateKeys& keys);

/// The warning for a state whose memory the integrator has not taken up.
std::string fresh_start_warning(const std::string& path);

/// Refuses particles that are not finite, before it writes anything. Only rank 0's `write` is called.
void write_nbody_state(const NBodySystem& system, const detail::io::TextSink& write);

}  // namespace potentia::setup
