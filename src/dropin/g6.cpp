// The GRAPE-6 calls, as ph4 and phiGRAPE make them to AMUSE's sapporo_light. G is 1.
#include <dropin/grape6.hpp>
#include <setup/names.hpp>

using namespace potentia;
using namespace potentia::dropin;

namespace {

/// As in sapporo_light, there is one set of particles, whatever the cluster's id.
struct Cluster {
  bool is_open = false;
  double time = 0;
  ParticleMemory memory;
} cluster;

void require_open() {
  if (!cluster.is_open) detail::fail("g6_open must come first");
}

template <class Work>
void use_cluster(const char* function, const Work& work) {
  call_or_exit<Grape6>(function, [&](Grape6& grape, Arguments&) {
    require_open();
    work(grape);
  });
}

GravityPrecision chosen_precision() {
  const char* const name = std::getenv("POTENTIA_G6_PRECISION");
  return name != nullptr ? setup::gravity_precisions.at(name) : GravityPrecision::double_precision;
}

int last_half(const char* function, int count, double* acc, double* jerk, double* pot, int* nearest) {
  use_cluster(function, [&](Grape6& grape) {
    const TargetField* const fields = grape.fields(count);
    for (Index i = 0; i < count; ++i) {
      std::copy_n(fields[i].acceleration, 3, acc + 3 * i);
      std::copy_n(fields[i].jerk, 3, jerk + 3 * i);
      pot[i] = fields[i].potential;
      if (nearest != nullptr) nearest[i] = fields[i].nearest;
    }
  });
  return 0;
}

}  // namespace

extern "C" {

int g6_open_(const int* id) {
  choose_gpu("g6_open", *id);
  cluster = {true, 0, {}};
  use_cluster("g6_open", [](Grape6& grape) { grape.open(chosen_precision()); });
  return 0;
}

int g6_close_(const int* /*id*/) {
  cluster = {};
  return 0;
}

/// Any number of targets works, but programs size their arrays by this one.
int g6_npipes_() { return 256; }

int g6_set_ti_(const int* /*id*/, const double* ti) {
  exit_on_error("g6_set_ti", [&] {
    if (!detail::is_finite(*ti)) detail::fail("the time is ", *ti);
    cluster.time = *ti;
  });
  return 0;
}

/// As in sapporo_light, the prediction stops at the jerk.
int g6_set_j_particle_(const int* /*id*/, const int* address, const int* index, const double* tj, const double* /*dtj*/,
                       const double* mass, const double* /*snap_by_18*/, const double* jerk_by_6,
                       const double* acceleration_by_2, const double* v, const double* x) {
  exit_on_error("g6_set_j_particle", [&] {
    require_open();
    Orbit orbit{{}, {}, {}, {}, *tj, *mass, 0, *index};
    for (int c = 0; c < 3; ++c)
      orbit.x[c] = x[c], orbit.v[c] = v[c], orbit.a[c] = 2 * acceleration_by_2[c], orbit.jerk[c] = 6 * jerk_by_6[c];
    cluster.memory.set(*address, orbit);
  });
  return 0;
}

/// The old forces only set the scales of GRAPE-6's fixed-point sums.
void g6calc_firsthalf_(const int* /*id*/, const int* nj, const int* ni, const int* index, const double* xi,
                       const double* vi, const double* /*aold*/, const double* /*j6old*/, const double* /*phiold*/,
                       const double* eps2, const double* h2) {
  use_cluster("g6calc_firsthalf", [&](Grape6& grape) {
    grape.start(cluster.memory, cluster.time, {*nj, *ni, index, xi, vi, *eps2, h2});
  });
}

int g6calc_lasthalf_(const int* /*id*/, const int* /*nj*/, const int* ni, const int* /*index*/, const double* /*xi*/,
                     const double* /*vi*/, const double* /*eps2*/, const double* /*h2*/, double* acc, double* jerk,
                     double* pot) {
  return last_half("g6calc_lasthalf", *ni, acc, jerk, pot, nullptr);
}

int g6calc_lasthalf2_(const int* /*id*/, const int* /*nj*/, const int* ni, const int* /*index*/, const double* /*xi*/,
                      const double* /*vi*/, const double* /*eps2*/, const double* /*h2*/, double* acc, double* jerk,
                      double* pot, int* nearest) {
  return last_half("g6calc_lasthalf2", *ni, acc, jerk, pot, nearest);
}

/// The lists are made when the first is asked for, and have no limit that they could overflow.
int g6_read_neighbour_list_(const int* /*id*/) { return 0; }

/// Gives the true length, and as many indices as fit. As in sapporo_light, a list that fills its room returns 1.
int g6_get_neighbour_list_(const int* /*id*/, const int* ipipe, const int* maxlength, int* length, int* list) {
  use_cluster("g6_get_neighbour_list", [&](Grape6& grape) {
    const std::vector<int> found = grape.neighbours(*ipipe);
    *length = static_cast<int>(found.size());
    std::copy_n(found.begin(), std::clamp(*maxlength, 0, *length), list);
  });
  return *length >= *maxlength ? 1 : 0;
}

// These serve GRAPE-6's hardware, and have nothing to do here.
int g6_set_tunit_(const void* /*unit*/) { return 0; }
int g6_set_xunit_(const void* /*unit*/) { return 0; }
int g6_initialize_jp_buffer_(const int* /*id*/, const int* /*size*/) { return 0; }
int g6_flush_jp_buffer_(const int* /*id*/) { return 0; }
int g6_reset_(const int* /*id*/) { return 0; }
int g6_reset_fofpga_(const int* /*id*/) { return 0; }
}
