// The regular force through NBODY6++GPU's entry points, from and to host arrays.
#include <support/regular_force.hpp>

#include <random>

#include "dropin.hpp"
#include "harness.hpp"

namespace potentia::bench {
namespace {

/// A Plummer sphere with Gaussian velocities of 0.4, and one block of its stars.
class RegularBlock {
 public:
  RegularBlock(int targets, int sources) : ni_(targets), nj_(sources), cluster_(plummer(sources)) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal(0, 0.4);
    for (Vec3& v : cluster_.velocities) v = {normal(random), normal(random), normal(random)};
    spheres_ = plummer_spheres(cluster_, targets, 1.0 / 1024);
    if constexpr (has_drop_ins) gpunb_open_(&nj_, &zero);
  }

  void send() const {
    if constexpr (has_drop_ins)
      gpunb_send_(&nj_, cluster_.masses.data(), cluster_.positions[0].data(), cluster_.velocities[0].data());
  }

  void ask() {
    if constexpr (has_drop_ins)
      gpunb_regf_(&ni_, spheres_.radius2.data(), spheres_.steps.data(), spheres_.positions[0].data(),
                  spheres_.velocities[0].data(), acc_[0].data(), jrk_[0].data(), pot_.data(), &lmax, &nnbmax,
                  lists_[0].data(), &zero);
  }

  /// A wrong list counts as an error of 1.
  double error() const {
    double error = 0;
    for (const Index i : sample_offsets(ni_, 8)) {
      const RegularForce expected = direct_regular_force(cluster_, spheres_, i);
      const int* row = lists_[i].data();
      const bool is_right = row[0] >= 0 && std::vector<int>(row + 1, row + 1 + row[0]) == expected.neighbors;
      error = worse(error, is_right ? expected.error_of(-pot_[i], acc_[i].data(), jrk_[i].data()) : 1);
    }
    return error;
  }

 private:
  static constexpr int lmax = 600, nnbmax = 550, zero = 0;
  int ni_, nj_;
  Cluster cluster_;
  NeighborSpheres spheres_;
  std::vector<Vec3> acc_ = std::vector<Vec3>(ni_), jrk_ = acc_;
  std::vector<double> pot_ = std::vector<double>(ni_);
  std::vector<std::array<int, lmax>> lists_ = std::vector<std::array<int, lmax>>(ni_);
};

/// The first force after a send rounds the sources, so the time includes one for a single target.
void send_sources(benchmark::State& state, int sources) {
  RegularBlock block(1, sources);
  time_calls(state, 21, [&] { block.send(), block.ask(); });
  require_small(state, block.error(), 1e-6);
}

void regular_force(benchmark::State& state, int targets, int sources) {
  RegularBlock block(targets, sources);
  block.send();
  const double seconds = time_calls(state, detail::on_host<Exec> ? 5 : 51, [&] { block.ask(); });
  state.counters["G pairs/s"] = 1e-9 * targets * sources / seconds;
  require_small(state, block.error(), 1e-6);
}

}  // namespace

void add_regular_force() {
  constexpr int million = 1 << 20;
  if (!has_drop_ins) return;
  add("gpunb/send_1048576", send_sources, million);
  for (const auto& [targets, sources] : {std::pair(1024, 16384), {1024, 131072}, {1024, million}, {64, million}})
    add(detail::concatenate("gpunb/regf_", targets, "x", sources), regular_force, targets, sources);
}

}  // namespace potentia::bench
