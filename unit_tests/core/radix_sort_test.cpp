#include <potentia/core/radix_sort.hpp>

#include <random>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(RadixSorting);

TYPED_TEST(RadixSorting, IsAStableSortByTheUpperHalf) {
  detail::RadixSort<TypeParam> sort;
  for (const std::size_t n : {0, 1, 33, 769, 50001})
    for (const std::uint64_t mask : {0xffffffffffffffff, 0x81000300ffffffff}) {
      std::mt19937_64 random(n);
      std::vector<std::uint64_t> entries(n);
      for (std::uint64_t& entry : entries) entry = random() & mask;
      const auto view = upload<TypeParam>(entries);
      sort(TypeParam(), detail::Span<std::uint64_t>(view.data(), n));
      std::stable_sort(entries.begin(), entries.end(), [](auto a, auto b) { return a >> 32 < b >> 32; });
      EXPECT_TRUE(download(view) == entries) << n << " entries";
    }
}

}  // namespace
}  // namespace potentia::test
