// One thread's share of the two passes on the host. With a half list, each pair adds to both of its atoms.
#pragma once

#include <potentia/eam/host/pair_cache.hpp>
#include <potentia/forces/partition.hpp>

namespace potentia::detail::eam {

/// How a row reaches the results of its neighbours.
enum class Reach {
  none,    // a full list, whose rows add only to their own atoms
  direct,  // a plain row
  general  // an entry may name an image, or a slot of another part
};

template <class Model, class Real>
struct HostPass {
  using Data = PassData<true, Model, Real>;
  using Block = PairBlock<Model, Real>;
  using Cache = PairCache<Model, Real>;

  Data data;
  Partition partition;
  char* cache_memory;  // [part][cache_room]
  Index cache_room;
  KeptPairs* kept;  // [part]
  bool keeps_energy;

  static constexpr int lines_per_row = sizeof(Real) == 8 ? 8 : 5;
  bool is_half() const { return data.rows.listing != PairListing::full; }

  NearPairs<Model, Real> near_pairs_of(const Part& part) const {
    return {data, is_half() ? part.first : 0, is_half() ? part.end_slot : data.sites.size};
  }
  Cache cache_of(Index part) const {
    return {cache_memory + part * cache_room, cache_room, data.tables.elements > 1, keeps_energy};
  }

  /// Calls body(reach, slot, begin, end) for each row of a block, with the reach as a constant.
  template <class Body>
  POTENTIA_HOST_INLINE void for_each_row(const Block& block, const Body& body) const {
    const bool half = is_half();
    const char* ahead = block.upcoming;
    Index begin = 0;
    for (int r = 0; r < block.row_count; ++r) {
      POTENTIA_UNROLL_ON_HOST
      for (Index line = 0; line < lines_per_row; ++line) prefetch(ahead + 64 * line);
      ahead += block.upcoming_per_row;
      const NearRow row = block.rows[r];
      if (!half)
        body(std::integral_constant<Reach, Reach::none>(), row.slot, begin, row.end);
      else if (row.is_plain != 0)
        body(std::integral_constant<Reach, Reach::direct>(), row.slot, begin, row.end);
      else
        body(std::integral_constant<Reach, Reach::general>(), row.slot, begin, row.end);
      begin = row.end;
    }
  }
};

/// Calls body(k, entries[k]). Entries are read ahead of their turn, since many cores hold a load back until the
/// addresses of all earlier stores are known, and those addresses come from the entries.
template <class Body>
POTENTIA_HOST_INLINE void for_each_pair(const std::uint32_t* entries, Index begin, Index end, const Body& body) {
  std::uint32_t entry = entries[begin], next = entries[begin + 1];
  for (Index k = begin; k < end; ++k) {
    const std::uint32_t after_next = entries[k + 2];
    body(k, entry);
    entry = next, next = after_next;
  }
}

/// Decodes entries. It is a small copy, which the compiler can keep in registers while the passes store results.
template <class Real>
struct EntryReader {
  Records<true, Real, 1> images;
  Coordinates<Real> coordinates;
  std::uint32_t slot_mask;
  int image_shift;

  template <class Data>
  explicit EntryReader(const Data& data)
      : images(data.images),
        coordinates(data.coordinates),
        slot_mask(data.rows.slot_mask),
        // A host code's entries are below 2^31, so this shift gives them image 0.
        image_shift(data.rows.kind == NeighborRows::sorted ? data.rows.image_shift : 31) {}

  POTENTIA_HOST_INLINE std::uint32_t slot(Reach reach, std::uint32_t entry) const {
    return reach == Reach::general ? entry & slot_mask : entry;
  }

  /// From the own atom to the entry's image of the other.
  POTENTIA_HOST_INLINE Quad<Real> distance(Reach reach, std::uint32_t entry, const Quad<Real>& own,
                                           Quad<Real> other) const {
    if (reach == Reach::general) other = coordinates.sum(other, images.quad(entry >> image_shift, 0));
    return coordinates.difference(other, own);
  }
};

template <class Model, class Real>
struct HostDensities : HostPass<Model, Real> {
  using Block = PairBlock<Model, Real>;
  using ModelSums = typename Model::template Sums<Real>;
  using HostPass<Model, Real>::data;

  void operator()(Index index) const {
    const Part part(this->partition, index);
    part.drop_copies();
    part.clear(data.sums, sums_stride<Model, Real>);
    auto near = this->near_pairs_of(part);
    auto cache = this->cache_of(index);
    KeptPairs kept{0, {part.first, 0}};
    bool is_keeping = true;
    for (Cursor at = kept.rest; at.row < part.end_row;) {
      near.select(at, part.end_row);
      Block block;
      is_keeping = is_keeping && cache.append(near, block);
      if (is_keeping)
        kept = {cache.used(), at};
      else
        block = cache.in_scratch(near);
      near.evaluate(block.terms);
      add_sums(part, block);
    }
    this->kept[index] = kept;
  }

  __attribute__((noinline)) void add_sums(const Part& part, const Block block) const {
    const EntryReader<Real> reader(data);
    const auto sites = data.sites;
    auto* const sums = reinterpret_cast<ModelSums*>(data.sums);
    this->for_each_row(
        block, [&](auto reach, std::uint32_t slot, Index begin, Index end) __attribute__((always_inline)) {
          const Quad<Real> own = sites.quad(slot, 0);
          ModelSums total{};
          for_each_pair(
              block.entries, begin, end, [&](Index k, std::uint32_t entry) __attribute__((always_inline)) {
                const std::uint32_t other = reader.slot(reach, entry);
                const Quad<Real> d = reader.distance(reach, entry, own, sites.quad(other, 0));
                const auto terms = block.terms[k];
                total += Model::sums_from(terms, terms.value[density_received], d);
                if (reach == Reach::none) return;
                if (reach == Reach::general) part.reserve(other, data.sums, sums_stride<Model, Real>);
                sums[reach == Reach::general ? part.place(other) : other] +=
                    Model::sums_from(terms, terms.value[density_given], -d);
              });
          sums[slot] += total;
        });
  }
};

/// With SumsVirial the pairs also add to one virial for the whole part. That stays in registers, and so costs far less
/// than one for each atom.
template <class Model, class Real, int Kind, bool SumsVirial>
struct HostForces : HostPass<Model, Real> {
  using Block = PairBlock<Model, Real>;
  using HostPass<Model, Real>::data;
  static constexpr int quads = tally_quads(Kind);
  bool needs_energy;
  Sums<double, 6>* virials;  // [part]: d times the force, over all pairs of its rows

  void operator()(Index index) const {
    const Part part(this->partition, index);
    part.clear(data.tallies, 4 * quads);
    Sums<double, 6> virial;
    auto cache = this->cache_of(index);
    const KeptPairs kept = needs_energy && !this->keeps_energy ? KeptPairs{0, {part.first, 0}} : this->kept[index];
    while (cache.used() < kept.bytes) {
      Block block = cache.next();
      // The tally's energy is then not used, but it must be read from memory that has been written.
      if (!this->keeps_energy) block.terms.value[pair_energy] = block.terms.slope_over_r[pair_energy];
      add_forces(part, block, virial);
    }
    auto near = this->near_pairs_of(part);
    for (Cursor at = kept.rest; at.row < part.end_row;) {
      near.select(at, part.end_row);
      const Block block = cache.in_scratch(near);
      near.evaluate(block.terms);
      add_forces(part, block, virial);
    }
    if (SumsVirial) virials[index] = virial;
  }

  __attribute__((noinline)) void add_forces(const Part& part, const Block block, Sums<double, 6>& virial) const {
    const EntryReader<Real> reader(data);
    const auto records = data.embedded;
    auto* const tallies = reinterpret_cast<Quad<Real>*>(data.tallies);
    Quad<Real> diagonal{}, off_diagonal{};
    this->for_each_row(
        block, [&](auto reach, std::uint32_t slot, Index begin, Index end) __attribute__((always_inline)) {
          Quad<Real> own[record_quads<Model>], total[quads] = {};
          records.load(slot, own);
          for_each_pair(
              block.entries, begin, end, [&](Index k, std::uint32_t entry) __attribute__((always_inline)) {
                const std::uint32_t other = reader.slot(reach, entry);
                Quad<Real> record[record_quads<Model>];
                records.load(other, record);
                const Quad<Real> d = reader.distance(reach, entry, own[0], record[0]);
                const auto terms = block.terms[k];
                const Quad<Real> force = Model::force(terms, d, own, record);
                const PairTally<Kind, Real> pair(force, terms.value[pair_energy], d);
                if constexpr (SumsVirial) {
                  const PairTally<with_virial, Real> whole(force, 0, d);
                  diagonal += whole.quads[1], off_diagonal += whole.quads[2];
                }
                for (int q = 0; q < quads; ++q) total[q] += pair.quads[q];
                if (reach == Reach::none) return;
                Quad<Real>* const to = tallies + (reach == Reach::general ? part.place(other) : other) * quads;
                for (int q = 0; q < quads; ++q) to[q] += pair.for_other(q);
              });
          for (int q = 0; q < quads; ++q) tallies[Index{slot} * quads + q] += total[q];
        });
    if constexpr (SumsVirial)
      for (int v = 0; v < 3; ++v) virial[v] += diagonal[v], virial[3 + v] += off_diagonal[v];
  }
};

}  // namespace potentia::detail::eam
