#include <c/boundary.hpp>

#include <setup/nbody_run.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct NBodyHandle : Resource {
  NBodyOptions options;
  std::optional<NBody<Exec>> run;
  Index count = 0;
  std::optional<StepTooShort> stop;  // of the last advance
  Staging staging;

  explicit NBodyHandle(NBodyOptions given) : options(std::move(given)) {}

  NBody<Exec>& started() {
    if (!run) fail("the run has no particles; call potentia_nbody_start first");
    return *run;
  }
};

}  // namespace

int potentia_nbody_create(potentia_nbody** nbody, double G, double softening, int kernel, int precision, int method,
                          double tolerance, int integrator, double eta, double dt, double min_dt) {
  return create(__func__, nbody, [&] {
    if (integrator != POTENTIA_INTEGRATOR_HERMITE && integrator != POTENTIA_INTEGRATOR_LEAPFROG)
      fail("the integrator is ", integrator, ", expected a POTENTIA_INTEGRATOR_ constant");
    NBodyOptions options{gravity_options(G, softening, precision, method, tolerance, kernel)};
    options.dt = dt;
    if (integrator == POTENTIA_INTEGRATOR_LEAPFROG)
      options.integrator = NBodyIntegrator::leapfrog;
    else
      options.eta = eta, options.min_dt = min_dt;
    return std::make_unique<NBodyHandle>(options);
  });
}

int potentia_nbody_add_external(potentia_nbody* nbody, int model, const double* parameters, const double centre[3]) {
  return use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments&) {
    if (h.run) fail("the run has started; add the external field before that");
    if (model < POTENTIA_EXTERNAL_POINT_MASS || model > POTENTIA_EXTERNAL_LOGARITHMIC)
      fail("the model is ", model, ", expected a POTENTIA_EXTERNAL_ constant");
    setup::ExternalTerm term{model, {}, centre != nullptr ? vector_of("centre", centre) : Vec3{}};
    std::copy_n(&required("parameters", parameters), setup::parameter_count(model), term.parameters.begin());
    h.options.external.push_back(setup::external_potential(term));
  });
}

int potentia_nbody_start(potentia_nbody* nbody, int64_t n, const double* mass, const double* position,
                         const double* velocity, const double* softening, double time, int64_t memory_size,
                         const double* memory) {
  return use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments&) {
    h.run.reset(), h.stop.reset();
    const NBodyState state{values_on_host<double>("mass", mass, n),
                           values_on_host<Vec3>("position", position, n),
                           values_on_host<Vec3>("velocity", velocity, n),
                           values_on_host<double>("softening", softening, softening != nullptr ? n : 0),
                           time,
                           setup::memory_from(values_on_host<double>("memory", memory, memory_size))};
    h.run.emplace(queue(), state, h.options);
    h.count = n;
  });
}

int potentia_nbody_advance_to(potentia_nbody* nbody, double time, potentia_go_on go_on, void* context) {
  bool has_hit_floor = false;
  const int status = use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments&) {
    h.stop.reset();
    std::function<bool(double)> ask;
    if (go_on != nullptr) ask = [&](double reached) { return go_on(context, reached) != 0; };
    try {
      h.started().advance_to(queue(), time, ask);
    } catch (const StepTooShort& error) {
      h.stop = error, has_hit_floor = true;
      throw;
    }
  });
  return has_hit_floor ? POTENTIA_STEP_TOO_SHORT : status;
}

int potentia_nbody_state(potentia_nbody* nbody, double* position, double* velocity) {
  return use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments& a) {
    NBody<Exec>& run = h.started();
    run.copy_state(queue(), a.out("position", position, h.count, 3), a.out("velocity", velocity, h.count, 3));
  });
}

int potentia_nbody_memory(potentia_nbody* nbody, int64_t room, double* memory, int64_t* size) {
  return use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments&) {
    const std::vector<double> flat = setup::flat_memory(h.started().state(queue()).memory);
    const auto needed = static_cast<int64_t>(flat.size());
    if (size != nullptr) *size = needed;
    if (memory == nullptr) return;
    if (room < needed) fail("the memory has ", needed, " values, but there is room for ", room);
    std::copy(flat.begin(), flat.end(), memory);
  });
}

int potentia_nbody_totals(potentia_nbody* nbody, double* energy, double parts[3], double momentum[3],
                          double angular_momentum[3]) {
  return use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments&) {
    const NBodyTotals totals = h.started().totals(queue());
    const auto give = [](const Vec3& values, double* to) {
      if (to != nullptr) std::copy(values.begin(), values.end(), to);
    };
    if (energy != nullptr) *energy = totals.energy();
    give({totals.kinetic, totals.potential, totals.external}, parts);
    give(totals.momentum, momentum);
    give(totals.angular_momentum, angular_momentum);
  });
}

int potentia_nbody_status(potentia_nbody* nbody, double* time, int64_t* blocks, int64_t* particle_steps,
                          int* is_continued) {
  return use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments&) {
    const NBody<Exec>& run = h.started();
    if (time != nullptr) *time = run.time();
    if (blocks != nullptr) *blocks = run.counts().blocks;
    if (particle_steps != nullptr) *particle_steps = run.counts().particle_steps;
    if (is_continued != nullptr) *is_continued = run.is_continued() ? 1 : 0;
  });
}

int potentia_nbody_close_pair(potentia_nbody* nbody, int64_t pair[2], double* distance) {
  return use<NBodyHandle>(__func__, nbody, [&](NBodyHandle& h, Arguments&) {
    if (!h.stop) fail("the last advance did not end with POTENTIA_STEP_TOO_SHORT");
    if (pair != nullptr) pair[0] = h.stop->particle, pair[1] = h.stop->neighbor;
    if (distance != nullptr) *distance = h.stop->distance;
  });
}
