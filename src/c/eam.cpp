#include <c/boundary.hpp>

#include <runtime/calculator.hpp>
#include <setup/elements.hpp>
#include <setup/metal.hpp>

#include <algorithm>

using namespace potentia;
using namespace potentia::c;

namespace {

struct Passes : runtime::Calculator {
  using Calculator::Calculator;
  Index receivers = -1;  // the atoms that get results
  PairListing listing = PairListing::full;
  Staging list_staging;  // lasts from the first pass to the second

  void require_densities() const {
    if (receivers < 0) fail("potentia_eam_densities must succeed first");
  }

  Index buffer_size(Index count) const {
    require_densities();
    return std::clamp<Index>(count, -1, INT64_MAX / 16) * eam.exchange_width();
  }
};

std::optional<EamStyle> style_of(int style) {
  const std::optional<EamStyle> styles[] = {
      {}, EamStyle::funcfl, EamStyle::setfl, EamStyle::finnis_sinclair, EamStyle::adp};
  if (style < POTENTIA_STYLE_DETECT || style > POTENTIA_STYLE_ADP)
    fail("the style is ", style, ", expected a POTENTIA_STYLE_ constant");
  return styles[style];
}

Cell cell_of(const double* vectors, const int* periodic) {
  if (vectors == nullptr) return {};
  Cell cell{matrix_of("cell", vectors), {}};
  for (int c = 0; c < 3; ++c) cell.periodic[c] = periodic == nullptr || periodic[c] != 0;
  return cell;
}

Neighbors<Exec> host_code_list(Passes& passes, Index owned, const std::int64_t* offsets, const int* indices) {
  Arguments arguments(passes.list_staging);
  const auto starts = arguments.in("offsets", offsets, owned + 1);
  Index entries = 0;
  Kokkos::deep_copy(queue(), entries, Kokkos::subview(starts, owned));
  detail::wait_for(queue());
  return Neighbors<Exec>::compressed(starts, arguments.in("indices", indices, entries), passes.listing);
}

}  // namespace

int potentia_eam_read(potentia_eam** eam, int files, const char* const* paths, int style, int types,
                      const char* const* elements, int precision, double skin) {
  return create(__func__, eam, [&] {
    const setup::Front front = setup::library_front();
    setup::Names names = strings_of("elements", types, elements);
    const setup::EamFiles tables(strings_of("paths", files, paths), style_of(style));
    setup::accept_potential(tables, front);
    setup::respell(names, tables.element_names());
    const EamPotential potential = setup::potential_for(tables, names);
    const EamPrecision wanted = is_reduced(precision) ? EamPrecision::mixed : EamPrecision::double_precision;
    return std::make_unique<Passes>(potential, names, setup::settle_precision(wanted, potential, names, front), skin);
  });
}

int potentia_eam_cutoff(potentia_eam* eam, double* cutoff) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments&) { required("cutoff", cutoff) = p.eam.cutoff(); });
}

int potentia_eam_exchange_width(potentia_eam* eam, int* width) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments&) { required("width", width) = p.eam.exchange_width(); });
}

int potentia_eam_set_listing(potentia_eam* eam, int listing) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments&) {
    constexpr PairListing listings[] = {PairListing::full, PairListing::half, PairListing::half_newton_off};
    if (listing < POTENTIA_LISTING_FULL || listing > POTENTIA_LISTING_HALF_NEWTON_OFF)
      fail("the listing is ", listing, ", expected a POTENTIA_LISTING_ constant");
    p.listing = listings[listing];
  });
}

int potentia_eam_densities(potentia_eam* eam, int64_t atoms, int64_t owned, const double* positions, const int* types,
                           const double cell[9], const int periodic[3], const int64_t* offsets, const int* indices) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    p.receivers = -1;  // until this pass is done
    const auto x = a.in("positions", positions, atoms, 3);
    if (owned < 0 || owned > atoms) fail("owned is ", owned, ", expected 0 to ", atoms);
    if (offsets != nullptr && cell != nullptr) fail("a list of your own has ghosts for its images, and takes no cell");
    if (offsets == nullptr && p.listing == PairListing::half) fail("POTENTIA_LISTING_HALF needs a list of your own");
    p.eam.densities(queue(), x, a.in("types", types, atoms),
                    offsets != nullptr ? host_code_list(p, owned, offsets, indices)
                                       : p.neighbors(cell_of(cell, periodic), x, owned));
    p.receivers = p.listing == PairListing::half ? atoms : owned;
  });
}

int potentia_eam_pack_densities(potentia_eam* eam, int64_t count, const int* indices, double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam.pack_densities(queue(), a.in("indices", indices, count), a.out("buffer", buffer, size));
  });
}

int potentia_eam_add_densities(potentia_eam* eam, int64_t count, const int* indices, const double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam.add_densities(queue(), a.in("indices", indices, count), a.in("buffer", buffer, size));
  });
}

int potentia_eam_pack(potentia_eam* eam, int64_t count, const int* indices, double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam.pack(queue(), a.in("indices", indices, count), a.out("buffer", buffer, size));
  });
}

int potentia_eam_unpack(potentia_eam* eam, int64_t count, const int* indices, const double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam.unpack(queue(), a.in("indices", indices, count), a.in("buffer", buffer, size));
  });
}

int potentia_eam_forces(potentia_eam* eam, int add, double* forces, double* energies, double* virials, double* energy,
                        double virial[6], int64_t* atom_past_table) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    p.require_densities();
    auto outputs = Passes::outputs(a, p.receivers, add != 0, forces, energies, virials);
    outputs.energy = energy != nullptr;
    outputs.virial = virial != nullptr;
    const EamTotals totals = p.eam.forces(queue(), outputs);
    const EamStatus status = p.eam.check(queue());
    if (energy != nullptr) *energy = totals.energy;
    if (virial != nullptr) std::copy(totals.virial.begin(), totals.virial.end(), virial);
    if (atom_past_table != nullptr) *atom_past_table = status.atom_past_table.value_or(-1);
  });
}
