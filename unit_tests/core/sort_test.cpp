#include <potentia/core/sort.hpp>

#include <numeric>
#include <random>

#include "testing.hpp"

namespace potentia::test {

struct TwoWords {
  const std::uint64_t* keys;
  KOKKOS_FUNCTION std::uint32_t operator()(Index item, int word) const {
    return static_cast<std::uint32_t>(word == 0 ? keys[item] >> 32 : keys[item]);
  }
};

namespace {

POTENTIA_SUITE(Sorting);

// The sizes lie on both sides of the most that the lane form sorts in one launch a pass.
TYPED_TEST(Sorting, IsStableAndByAllWordsOfTheKey) {
  detail::RadixSort<TypeParam> sort;
  for (const std::size_t n : {0, 1, 33, 769, 4097, 50001, 131072, 140001})
    for (const std::uint64_t mask : {0xffffffffffffffff, 0x8100030000200001}) {
      std::mt19937_64 random(n);
      std::vector<std::uint64_t> keys(n), expected(n);
      for (std::uint64_t& key : keys) key = random() & mask;
      const auto given = upload<TypeParam>(keys), order = upload<TypeParam>(keys);
      sort(TypeParam(), detail::Span<std::uint64_t>(order.data(), n), 2, TwoWords{given.data()});
      std::iota(expected.begin(), expected.end(), 0);
      std::stable_sort(expected.begin(), expected.end(), [&](auto a, auto b) { return keys[a] < keys[b]; });
      EXPECT_TRUE(download(order) == expected) << n << " items";
    }
}

TYPED_TEST(Sorting, RefusesMoreItemsThanItCanNumber) {
  const detail::Span<std::uint64_t> too_long(nullptr, std::size_t{1} << 31);
  EXPECT_TRUE(refuses([&] { detail::RadixSort<TypeParam>()(TypeParam(), too_long, 2, TwoWords{}); },
                      "the limit is 2147483647"));
}

}  // namespace
}  // namespace potentia::test
