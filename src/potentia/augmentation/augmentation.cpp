// Augmentation as matrix products over channels, for a slab of G-vectors and a chunk of one species' atoms at a time.
//
// The amplitude of an atom is T_a(G) = sum over i and j of rho_ij Q_ij(G). That is the product of the slab's channels
// with the atom's weights: the even channels give its real part, and the odd ones its imaginary part. The screened D is
// the derivative of the energy by rho, so it runs the same steps backwards.
#include <potentia/augmentation.hpp>

#include <potentia/augmentation/channel_kernels.hpp>
#include <potentia/augmentation/slabs.hpp>

#include <deque>

namespace potentia {
namespace detail::augmentation {

template <class Exec>
struct StoredMatrix {
  Buffer<Exec, int> starts{"potentia::augmentation::couplings"};
  Buffer<Exec, SparseMatrix::Term> terms{"potentia::augmentation::couplings"};

  void assign(const Exec& exec, const SparseMatrix& matrix) {
    starts.assign(exec, matrix.starts);
    terms.assign(exec, matrix.terms);
  }
  SparseRows operator*() const { return {*starts, *terms}; }
};

/// A species that has atoms.
template <class Exec>
struct ChargedSpecies {
  Range slots{};
  int rows = 0;
  Index channels = 0, even_channels = 0, first_function = 0;
  Buffer<Exec, int> ls{"potentia::augmentation::ls"};
  Buffer<Exec, double> bare_d{"potentia::augmentation::bare_d"};
  StoredMatrix<Exec> by_channel, by_element;

  /// The even channels for part 0, and the odd ones for part 1.
  Range part(int which) const {
    return which == 0 ? Range{0, even_channels} : Range{even_channels, channels - even_channels};
  }
};

template <class Exec>
struct AugmentationState {
  using Species = ChargedSpecies<Exec>;
  static constexpr int no_axis = -1;

  StructureSums<Exec> sums;
  Index workspace_bytes, widest = 0, most_channels = 0, most_atoms = 0;
  std::function<void()> poll;
  std::deque<Species> species;
  projectors::TransformTable<Exec> table;
  Buffer<Exec, double> weights{"potentia::augmentation::weights"};  // [atom of a species][spin][channel]
  Buffer<Exec, double> workspace{"potentia::augmentation::workspace"};

  AugmentationState(const Exec& exec, const std::vector<Pseudopotential>& given, const ProjectorAtoms& atoms,
                    const Array<const int**>& miller, const ProjectorOptions& options)
      : sums(exec, "Augmentation", atoms, given.size(), miller, options.gamma_half_sphere),
        workspace_bytes(options.workspace_bytes),
        poll(options.poll) {
    if (workspace_bytes < 0) fail("potentia::Augmentation: workspace_bytes is ", workspace_bytes);
    std::vector<projectors::RadialFunctions> sets;
    Index functions = 0;
    for (std::size_t s = 0; s < given.size(); ++s) {
      if (sums.slots_of(s).count == 0) continue;
      const projectors::SpeciesCheck check("Augmentation", given[s], s);
      projectors::check_projectors(check, given[s], given[s].charges.empty() ? Quadrature::sirius : Quadrature::qe);
      const Channels channels = channels_of(check, given[s]);
      add_species(exec, sums.slots_of(s), given[s], channels, functions);
      sets.push_back(channels.radial);
      functions += static_cast<Index>(channels.radial.functions.size());
    }
    table.build_fine(exec, sets, sums.longest_g());
  }

  void add_species(const Exec& exec, Range slots, const Pseudopotential& given, const Channels& channels,
                   Index first_function) {
    Species& added = species.emplace_back();
    added.slots = slots;
    added.rows = channels.rows;
    added.channels = channels.count;
    added.even_channels = channels.even_count;
    added.first_function = first_function;
    std::vector<int> ls;
    for (const auto& function : channels.radial.functions) ls.push_back(function.l);
    added.ls.assign(exec, ls);
    std::vector<projectors::TypeRow> rows;
    added.bare_d.assign(exec, projectors::expand(given, {}, 0, rows).d);
    added.by_channel.assign(exec, channels.by_channel);
    added.by_element.assign(exec, channels.by_element);
    widest = greater<Index>(widest, channels.rows);
    most_channels = greater(most_channels, added.channels);
    if (added.channels > 0) most_atoms = greater(most_atoms, slots.count);
  }

  template <class View>
  void require_matrices(const char* function, const char* name, const View& view, Index spins) const {
    require_shape(function, name, view,
                  {spins, sums.atoms(), greater(widest, length(view, 2)), greater(widest, length(view, 3))});
  }
  const int* atoms_of(const Species& one) const { return sums.atom_of_slot().data() + one.slots.first; }

  Shape reserve(const Exec& exec, const char* function, Index spins) {
    if (spins > 64) fail("potentia::", function, ": there are ", spins, " spin components; the limit is 64");
    const Shape shape = choose_shape(exec, function, {sums.size(), most_atoms, most_channels, spins}, workspace_bytes);
    workspace.resize_exactly(exec, shape.copies() * shape.doubles);
    return shape;
  }

  /// With an axis, the channels are derivatives by that component of G.
  template <class Body>
  void for_each_piece(const Exec& exec, const Shape& shape, const Species& one, int axis, const Body& body) {
    const ProfilingRegion region("potentia::augmentation::structure_sums");
    const Index slabs = one.channels > 0 ? ceil_div(sums.size(), shape.slab) : 0;
    if constexpr (has_slab_products<Exec>) {
      // Each thread takes its own slabs in their order, however many rounds there are.
      const Index each = shape.threads > 0 ? ceil_div(slabs, shape.threads) : 0;
      const Index per_slab = greater<Index>(shape.slab * one.channels * one.slots.count * shape.spins, 1);
      const Index per_round = poll ? 1 + 2'000'000'000 / per_slab : each;
      for (Index done = 0; done < each; done += per_round) {
        for_each("potentia::augmentation::slabs", exec, shape.threads, [&](Index thread) {
          const Index first = slabs * thread / shape.threads + done;
          for (Index s = first; s < lesser(first + per_round, slabs * (thread + 1) / shape.threads); ++s)
            run_slab({exec, thread}, workspace.data() + thread * shape.doubles, s * shape.slab, shape, one, axis, body);
        });
        if (poll) wait_for(exec), poll();
      }
    }
    for (Index s = 0; s < slabs && shape.threads == 0; ++s) {
      run_slab({exec}, workspace.data(), s * shape.slab, shape, one, axis, body);
      if (on_host<Exec> && poll) wait_for(exec), poll();
    }
  }

  template <class Body>
  void run_slab(const Worker<Exec>& worker, double* room, Index first_g, const Shape& shape, const Species& one,
                int axis, const Body& body) {
    const Range slab{first_g, lesser(shape.slab, sums.size() - first_g)};
    double* const real = room + one.channels * shape.slab;
    double* const imaginary = real + shape.atoms * shape.spins * shape.slab;
    if (axis == no_axis)
      build_channels<false>(worker, one, slab, room, shape.slab, 0);
    else
      build_channels<true>(worker, one, slab, room, shape.slab, axis);
    for (Index atom = 0; atom < one.slots.count; atom += shape.atoms) {
      const Range slots{one.slots.first + atom, lesser(shape.atoms, one.slots.count - atom)};
      const Index columns = slots.count * shape.spins;
      Piece<Exec> piece{worker, {slots, slab, shape.spins, real, imaginary, shape.slab}, {}, {}, {}};
      for (int p = 0; p < 2; ++p) {
        const Range part = one.part(p);
        piece.channels[p] = {room + part.first * shape.slab, slab.count, part.count, shape.slab};
        piece.parts[p] = Columns<double>{p == 0 ? real : imaginary, slab.count, columns, shape.slab};
        piece.weights[p] = {weights.data() + atom * shape.spins * one.channels + part.first, part.count, columns,
                            one.channels};
      }
      body(piece);
    }
  }

  template <bool Slope>
  void build_channels(const Worker<Exec>& worker, const Species& one, Range slab, double* to, Index stride, int axis) {
    using Kernel = BuildChannels<Exec, Slope>;
    worker.for_each("potentia::augmentation::channels", ceil_div(slab.count, Kernel::width),
                    Kernel{sums.g_vectors(), slab.first, table.splines(), one.first_function, *one.ls, axis,
                           row_major(to, one.channels, stride)});
  }

  /// Calls body(worker, amplitudes) for every slab and chunk.
  template <class Body>
  void for_all_amplitudes(const Exec& exec, const Shape& shape, const Array<const double****>& rho, int axis,
                          const Body& body) {
    weights.resize(exec, most_atoms * shape.spins * most_channels);
    for (const Species& one : species) {
      for_each("potentia::augmentation::weights", exec, one.slots.count * shape.spins * one.channels,
               MatricesToChannels{*one.by_channel, one.rows, atoms_of(one), rho, *weights});
      for_each_piece(exec, shape, one, axis, [&](const Piece<Exec>& piece) {
        piece.make_amplitudes();
        body(piece.worker, piece.amplitudes);
      });
    }
  }

  void fill_field(const Exec& exec, const Shape& shape, const Array<const double****>& rho, int axis, double scale,
                  const Array<ComplexDouble**>& field) {
    sums.clear_field(exec, field);
    for_all_amplitudes(exec, shape, rho, axis, [&](const auto& worker, const auto& amplitudes) {
      sums.add_field(worker, amplitudes, scale, field);
    });
  }

  void store_matrices(const Exec& exec, const Species& one, Index stride, Index bare_spins,
                      const Array<double****>& out) const {
    const ProfilingRegion region("potentia::augmentation::matrices");
    for_each("potentia::augmentation::matrices", exec, one.slots.count * length(out) * length(out, 2) * length(out, 3),
             ChannelsToMatrices{*one.by_element, one.rows, atoms_of(one), weights.data(), stride, *one.bare_d,
                                bare_spins, out});
  }

  /// Checks the potential and the matrices that go with it, and makes the potential the partner.
  template <class View>
  Shape start(const Exec& exec, const char* function, const Array<const ComplexDouble**>& potential, const char* name,
              const View& matrices) {
    require_shape(function, "potential", potential, {length(potential), sums.size()});
    require_matrices(function, name, matrices, length(potential));
    const Shape shape = reserve(exec, function, length(potential));
    sums.set_partner(exec, potential);
    return shape;
  }
};

template <class Exec>
void RankSum<Exec>::apply_to(Augmentation<Exec>& augmentation) const {
  augmentation.state_->sums.ranks = *this;
}

}  // namespace detail::augmentation

template <class Exec>
Augmentation<Exec>::Augmentation(const Exec& exec, const std::vector<Pseudopotential>& species,
                                 const ProjectorAtoms& atoms, detail::Ref<Exec, const int**> miller,
                                 const ProjectorOptions& options)
    : state_(detail::ProfilingRegion("potentia::Augmentation"), exec, species, atoms, *miller, options) {}

template <class Exec>
void Augmentation<Exec>::set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
  const detail::ProfilingRegion region("potentia::Augmentation::set_positions");
  state_->sums.set_positions(exec, positions);
}

template <class Exec>
std::int64_t Augmentation<Exec>::width() const {
  return state_->widest;
}

template <class Exec>
void Augmentation<Exec>::density(const Exec& exec, StackRef<Exec, const double****> rho,
                                 StackRef<Exec, Complex**> density) {
  const detail::ProfilingRegion region("potentia::Augmentation::density");
  auto& s = *state_;
  const char* function = "Augmentation::density";
  const detail::Index spins = detail::length(*rho);
  s.require_matrices(function, "rho", *rho, spins);
  detail::require_shape(function, "density", *density, {spins, s.sums.size()});
  s.fill_field(exec, s.reserve(exec, function, spins), *rho, s.no_axis, 1 / s.sums.volume(), *density);
}

template <class Exec>
void Augmentation<Exec>::d_matrices(const Exec& exec, StackRef<Exec, const Complex**> potential,
                                    StackRef<Exec, double****> d) {
  const detail::ProfilingRegion region("potentia::Augmentation::d_matrices");
  using namespace detail;
  auto& s = *state_;
  const auto shape = s.start(exec, "Augmentation::d_matrices", *potential, "d", *d);
  s.weights.resize(exec, shape.copies() * s.most_atoms * shape.spins * s.most_channels);
  for (const auto& one : s.species) {
    const Index size = one.slots.count * shape.spins * one.channels;
    const Span<double> sums = s.weights.fill(exec, shape.copies() * size, 0);
    s.for_each_piece(exec, shape, one, s.no_axis, [&](const auto& piece) {
      s.sums.energy_slopes(piece.worker, piece.amplitudes);
      piece.add_to_weights(size);
    });
    if (shape.copies() > 1)
      for_each("potentia::augmentation::add_copies", exec, size, augmentation::AddCopies{sums, size});
    if (s.sums.ranks.sum) s.sums.ranks.sum(exec, Span<double>(sums.data(), size));
    s.store_matrices(exec, one, one.channels, shape.spins == 4 ? 1 : shape.spins, *d);
  }
}

template <class Exec>
void Augmentation<Exec>::q_matrices(const Exec& exec, ViewRef<Exec, double***> q) {
  const detail::ProfilingRegion region("potentia::Augmentation::q_matrices");
  auto& s = *state_;
  const auto out = *StackRef<Exec, double****>(*q);
  s.require_matrices("Augmentation::q_matrices", "q", out, 1);
  s.weights.resize(exec, s.most_channels);
  for (const auto& one : s.species) {
    detail::for_each(
        "potentia::augmentation::origin", exec, one.channels,
        detail::augmentation::ChannelsAtOrigin{s.table.splines(), one.first_function, *one.ls, *s.weights});
    s.store_matrices(exec, one, 0, 0, out);
  }
}

template <class Exec>
void Augmentation<Exec>::forces(const Exec& exec, StackRef<Exec, const double****> rho,
                                StackRef<Exec, const Complex**> potential, ViewRef<Exec, double**> forces) {
  const detail::ProfilingRegion region("potentia::Augmentation::forces");
  auto& s = *state_;
  const char* function = "Augmentation::forces";
  detail::require_shape(function, "forces", *forces, {s.sums.atoms(), 3});
  const auto shape = s.start(exec, function, *potential, "rho", *rho);
  s.sums.start_forces(exec, shape.slab, shape.threads);
  s.for_all_amplitudes(exec, shape, *rho, s.no_axis,
                       [&](const auto& worker, const auto& amplitudes) { s.sums.add_forces(worker, amplitudes); });
  s.sums.finish_forces(exec, *forces);
}

template <class Exec>
Mat3 Augmentation<Exec>::stress(const Exec& exec, StackRef<Exec, const double****> rho,
                                StackRef<Exec, const Complex**> potential) {
  const detail::ProfilingRegion region("potentia::Augmentation::stress");
  auto& s = *state_;
  const auto shape = s.start(exec, "Augmentation::stress", *potential, "rho", *rho);
  return s.sums.stress(exec, [&](int axis, const auto& field) { s.fill_field(exec, shape, *rho, axis, 1, field); });
}

#define POTENTIA_AUGMENTATION(Exec)                                                       \
  template void detail::augmentation::RankSum<Exec>::apply_to(Augmentation<Exec>&) const; \
  template class Augmentation<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_AUGMENTATION)

}  // namespace potentia
