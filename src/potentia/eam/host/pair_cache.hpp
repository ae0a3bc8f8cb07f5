// The density pass keeps each near pair's entry and slopes, so that the force pass needs no table and no root.
// The cache has a fixed size. The force pass works out again whatever did not fit, and gets the same bits.
#pragma once

#include <potentia/eam/host/near_pairs.hpp>

namespace potentia::detail::eam {

/// What one part has kept.
struct KeptPairs {
  Index bytes;
  Cursor rest;  // the first entry that was not kept
};

/// Writes blocks one after the other into a part's memory, and later reads them in the same order.
/// A block is a header, its rows, its entries, and then one column for each term that the force pass reads.
template <class Model, class Real>
class PairCache {
 public:
  using Near = NearPairs<Model, Real>;
  using Block = PairBlock<Model, Real>;

  PairCache(char* memory, Index room, bool is_alloy, bool keeps_energy)
      : memory_(memory),
        room_(room),
        first_function_(is_alloy ? density_given : density_received),
        kept_values_(Model::values_in_force | (keeps_energy ? 1U << pair_energy : 0)) {
    for (int f = first_function_; f < functions; ++f) kept_columns_ += 1 + (kept_values_ >> f & 1);
  }

  Index used() const { return used_; }

  /// Keeps the block's rows and entries if there is room for all of it, and gives the place for its terms.
  bool append(const Near& near, Block& block) {
    const Header header{near.row_count, near.padded_count()};
    if (used_ + size_of(header) > room_) return false;
    char* start = memory_ + used_;
    memcpy(start, &header, sizeof(header));
    memcpy(start + sizeof(header), near.rows, sizeof(NearRow) * near.row_count);
    memcpy(start + entries_at(header), near.entries, sizeof(std::uint32_t) * near.count);
    block = next();
    return true;
  }

  Block next() {
    char* start = memory_ + used_;
    Header header;
    memcpy(&header, start, sizeof(header));
    used_ += size_of(header);
    return {reinterpret_cast<const NearRow*>(start + sizeof(header)),
            header.rows,
            reinterpret_cast<const std::uint32_t*>(start + entries_at(header)),
            columns(reinterpret_cast<Real*>(start + terms_at(header)), header.padded_pairs),
            memory_ + used_,
            size_of(header) / greater(header.rows, 1)};
  }

  /// The place for a block that the cache has no room for. The next such block overwrites it.
  Block in_scratch(const Near& near) {
    return {near.rows, near.row_count, near.entries, columns(nullptr, 0), reinterpret_cast<const char*>(scratch_), 0};
  }

 private:
  static constexpr int functions = function_count<Model>;
  struct Header {
    int rows, padded_pairs;
  };

  static Index entries_at(Header h) { return sizeof(Header) + sizeof(NearRow) * h.rows; }
  /// The passes read two entries ahead.
  static Index terms_at(Header h) { return ceil_div(entries_at(h) + Index{4} * (h.padded_pairs + 2), 64) * 64; }
  Index size_of(Header h) const {
    return ceil_div(terms_at(h) + kept_columns_ * h.padded_pairs * sizeof(Real), 64) * 64;
  }

  /// The kept columns follow each other from `kept` on, and the others are in scratch.
  TermColumns<Model, Real> columns(Real* kept, int length) {
    const auto place = [&](bool is_kept, Real* scratch) {
      return is_kept && kept != nullptr ? (kept += length) - length : scratch;
    };
    TermColumns<Model, Real> terms;
    for (int f = first_function_; f < functions; ++f) {
      terms.slope_over_r[f] = place(true, scratch_[1][f]);
      terms.value[f] = place((kept_values_ >> f & 1) != 0, scratch_[0][f]);
    }
    terms.value[density_given] = terms.value[first_function_];
    terms.slope_over_r[density_given] = terms.slope_over_r[first_function_];
    return terms;
  }

  char* memory_;
  Index room_, used_ = 0, kept_columns_ = 0;
  int first_function_;
  unsigned kept_values_;
  alignas(64) Real scratch_[2][functions][Near::capacity];
};

}  // namespace potentia::detail::eam
