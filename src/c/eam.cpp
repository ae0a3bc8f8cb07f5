#include <c/metals.hpp>

#include <potentia/eam/field.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct Passes : MetalCalculator {
  using MetalCalculator::MetalCalculator;
  Index receivers = -1;  // the atoms that get results
  PairListing listing = PairListing::full;
  Staging list_staging;  // lasts from the first pass to the second

  Eam<Exec>& eam() const { return static_cast<detail::eam::EamField<Exec>&>(*field).eam(); }

  void require_densities() const {
    if (receivers < 0) fail("potentia_eam_densities must succeed first");
  }

  Index buffer_size(Index count) const {
    require_densities();
    return std::clamp<Index>(count, -1, INT64_MAX / 16) * eam().exchange_width();
  }
};

/// The constants count the styles from 1.
std::optional<setup::PotentialStyle> style_of(int style) {
  if (style < POTENTIA_STYLE_DETECT || style > POTENTIA_STYLE_ADP)
    fail("the style is ", style, ", expected a POTENTIA_STYLE_ constant");
  if (style == POTENTIA_STYLE_DETECT) return {};
  return static_cast<setup::PotentialStyle>(style - 1);
}

}  // namespace

int potentia_eam_read(potentia_eam** eam, int files, const char* const* paths, int style, int types,
                      const char* const* elements, int precision, double skin) {
  return create(__func__, eam, [&] {
    const setup::PotentialInput input{strings_of("paths", files, paths), style_of(style), {}, "potentia_meam_read"};
    return read_calculator<Passes>(input, types, elements, precision, skin);
  });
}

int potentia_eam_set_zbl(potentia_eam* eam, double inner, double outer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments&) {
    MetalSettings& settings = p.settings;
    const auto potential = std::make_shared<setup::Potential>(*settings.potential);
    setup::settle_zbl(*potential, {inner, outer}, settings.elements, setup::library_front());
    p.field = setup::force_field_of(queue(), *potential, settings.elements, settings.precision);
    settings.potential = potential;
    p.receivers = -1;
  });
}

int potentia_eam_cutoff(potentia_eam* eam, double* cutoff) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments&) { required("cutoff", cutoff) = p.eam().cutoff(); });
}

int potentia_eam_exchange_width(potentia_eam* eam, int* width) {
  return use<Passes>(__func__, eam,
                     [&](Passes& p, Arguments&) { required("width", width) = p.eam().exchange_width(); });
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
    Arguments for_list(p.list_staging);
    const Neighbors<Exec> list = list_of(p, for_list, x, owned, cell, periodic, offsets, indices, p.listing);
    p.eam().densities(queue(), x, a.in("types", types, atoms), list);
    p.receivers = p.listing == PairListing::half ? atoms : owned;
  });
}

int potentia_eam_pack_densities(potentia_eam* eam, int64_t count, const int* indices, double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam().pack_densities(queue(), a.in("indices", indices, count), a.out("buffer", buffer, size));
  });
}

int potentia_eam_add_densities(potentia_eam* eam, int64_t count, const int* indices, const double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam().add_densities(queue(), a.in("indices", indices, count), a.in("buffer", buffer, size));
  });
}

int potentia_eam_pack(potentia_eam* eam, int64_t count, const int* indices, double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam().pack(queue(), a.in("indices", indices, count), a.out("buffer", buffer, size));
  });
}

int potentia_eam_unpack(potentia_eam* eam, int64_t count, const int* indices, const double* buffer) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    const Index size = p.buffer_size(count);
    p.eam().unpack(queue(), a.in("indices", indices, count), a.in("buffer", buffer, size));
  });
}

int potentia_eam_forces(potentia_eam* eam, int add, double* forces, double* energies, double* virials, double* energy,
                        double virial[6], int64_t* atom_past_table) {
  return use<Passes>(__func__, eam, [&](Passes& p, Arguments& a) {
    p.require_densities();
    auto outputs = Passes::outputs(a, p.receivers, add != 0, forces, energies, virials);
    outputs.energy = energy != nullptr;
    outputs.virial = virial != nullptr;
    const ForceTotals totals = p.eam().forces(queue(), outputs);
    const ForceStatus status = p.eam().check(queue());
    give_totals(totals, energy, virial);
    if (atom_past_table != nullptr) *atom_past_table = status.atom_past_table.value_or(-1);
  });
}
