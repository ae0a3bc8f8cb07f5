#include <c/drivers.hpp>

#include <setup/idle_options.hpp>
#include <setup/structure.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

using MdHandle = DriverHandle<Dynamics<Exec>, DynamicsOptions>;

/// Callers store it, so its layout may only grow into a new format. The key is split, since a double holds 53 bits.
struct MdMemory {
  double format, step, time, velocities, key_high, key_low, fingerprint, unused;
};
static_assert(sizeof(MdMemory) == POTENTIA_MD_MEMORY_SIZE * sizeof(double));
constexpr double md_memory_format = 1;

MdMemory md_memory_of(const Structure& state) {
  const Continuation next = state.continuation.value_or(Continuation{});
  return {md_memory_format,
          static_cast<double>(state.step),
          state.time.value_or(0),
          static_cast<double>(static_cast<int>(next.velocities)),
          static_cast<double>(next.noise_key >> 32),
          static_cast<double>(next.noise_key & UINT32_MAX),
          next.fingerprint.value_or(0),
          0};
}

void take_md_memory(const double* values, Structure& start) {
  MdMemory memory{};
  std::memcpy(&memory, values, sizeof(memory));
  const auto is_count = [](double value, double most) {
    return value >= 0 && value <= most && value == std::floor(value);
  };
  if (memory.format != md_memory_format || !is_count(memory.step, 0x1p53) || !std::isfinite(memory.time) ||
      !is_count(memory.velocities, 2) || !is_count(memory.key_high, UINT32_MAX) ||
      !is_count(memory.key_low, UINT32_MAX))
    fail("the memory is not from potentia_md_memory of this release or an earlier one; a new run takes NULL");
  start.step = static_cast<std::int64_t>(memory.step);
  start.time = memory.time;
  start.continuation = {static_cast<std::uint64_t>(memory.key_high) << 32 | static_cast<std::uint64_t>(memory.key_low),
                        static_cast<Continuation::Velocities>(static_cast<int>(memory.velocities)), memory.fingerprint};
}

}  // namespace

int potentia_md_create(potentia_md** md, void* potential, double dt, int64_t seed, int zero_momentum) {
  return create(__func__, md, [&] {
    DynamicsOptions options;
    options.dt = dt;
    options.seed = static_cast<std::uint64_t>(seed);
    options.zero_momentum = zero_momentum != 0;
    return std::make_unique<MdHandle>(potential, options);
  });
}

int potentia_md_set_dt(potentia_md* md, double dt) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    if (h.run) h.run->set_dt(dt);
    h.options.dt = dt;
  });
}

int potentia_md_set_thermostat(potentia_md* md, double temperature, double damping, double ramp_temperature,
                               int64_t ramp_steps) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    Langevin bath{temperature, damping};
    if (ramp_steps != 0) bath.ramp = Ramp{ramp_temperature, ramp_steps};
    if (h.run) h.run->set_thermostat(bath);
    h.options.thermostat = bath;
  });
}

int potentia_md_remove_thermostat(potentia_md* md) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    if (h.run) h.run->set_thermostat({});
    h.options.thermostat.reset();
  });
}

int potentia_md_set_barostat(potentia_md* md, int freedom, const double pressure[3], const int held[3],
                             double damping) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    Barostat barostat = setup::barostat_cell(pressure_of(pressure, held), freedom_word(freedom)).applied_to(Barostat{});
    barostat.damping = damping;
    if (h.run) h.run->set_barostat(barostat);
    h.options.barostat = barostat;
  });
}

int potentia_md_remove_barostat(potentia_md* md) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    if (h.run) h.run->set_barostat({});
    h.options.barostat.reset();
  });
}

int potentia_md_start(potentia_md* md, int64_t atoms, const int* types, const double* positions,
                      const double* velocities, double temperature, const double* masses, const int* fixed,
                      const double cell[9], const int periodic[3], const double memory[POTENTIA_MD_MEMORY_SIZE]) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    h.run.reset();
    if (velocities != nullptr && temperature != 0)
      fail("give velocities or a temperature to draw them at, but not both");
    setup::StructureFile given;
    Structure& start = given.structure = h.structure_of(atoms, types, positions, fixed, cell, periodic);
    start.velocities = values_on_host<Vec3>("velocities", velocities, velocities != nullptr ? atoms : 0);
    start.masses = values_on_host<double>("masses", masses, masses != nullptr ? atoms : 0);
    if (memory != nullptr) take_md_memory(memory, start);
    h.options.initial_temperature = temperature != 0 ? std::optional(temperature) : std::nullopt;
    h.run.emplace(queue(), *h.metal.potential, start, h.options);
    h.count = atoms;
    // These only warn, and rely on the run's checks.
    const setup::Front front = setup::library_front();
    setup::settle_masses(given, {}, setup::masses_of(*h.metal.potential), {setup::Purpose::dynamics}, front);
    if (h.options.zero_momentum) setup::check_zero_momentum(start, front);
  });
}

int potentia_md_advance(potentia_md* md, int64_t steps) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) { h.started().advance(queue(), steps); });
}

int potentia_md_set_cell(potentia_md* md, const double cell[9]) {
  return use<MdHandle>(__func__, md,
                       [&](MdHandle& h, Arguments&) { h.started().set_cell(queue(), matrix_of("cell", cell)); });
}

int potentia_md_set_atoms(potentia_md* md, const int* types, const double* positions, const double* velocities) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments& a) {
    Dynamics<Exec>& run = h.started();
    AtomViews<Exec> atoms;
    if (types != nullptr) atoms.types = a.in("types", types, h.count);
    if (positions != nullptr) atoms.positions = a.in("positions", positions, h.count, 3);
    if (velocities != nullptr) atoms.velocities = a.in("velocities", velocities, h.count, 3);
    run.set_atoms(queue(), atoms);
  });
}

int potentia_md_thermo(potentia_md* md, int64_t* step, double* time, double* pe, double* ke, double* temperature,
                       double* pressure, double* volume, double stress[6]) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    const Thermo row = h.started().advance(queue(), 0);
    give(row.step, step), give(row.time, time), give(row.pe, pe), give(row.ke, ke);
    give(row.temp, temperature), give(row.press, pressure), give(row.volume, volume);
    if (stress != nullptr) std::copy(row.stress.begin(), row.stress.end(), stress);
  });
}

int potentia_md_state(potentia_md* md, double* positions, double* velocities, double cell[9]) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments& a) { h.give_state(a, positions, velocities, cell); });
}

int potentia_md_memory(potentia_md* md, double memory[POTENTIA_MD_MEMORY_SIZE]) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) {
    const MdMemory own = md_memory_of(h.started().state(queue()));
    std::memcpy(&required("memory", memory), &own, sizeof(own));
  });
}

int potentia_md_results(potentia_md* md, double* forces, double* energies, double* virials) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments& a) { h.give_results(a, forces, energies, virials); });
}

int potentia_md_status(potentia_md* md, int64_t* list_builds, int64_t* atom_past_table) {
  return use<MdHandle>(__func__, md, [&](MdHandle& h, Arguments&) { h.give_status(list_builds, atom_past_table); });
}
