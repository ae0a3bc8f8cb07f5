#include <potentia/core/gemm.hpp>

#include <thread>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Products);

TYPED_TEST(Products, OverwriteWhateverTheResultHeld) {
  constexpr Index n = 41;
  const auto twos = upload<TypeParam>(Values(n * n, 2));
  for (const Index columns : {Index{1}, n}) {
    const detail::Columns<const double> a{twos.data(), n, n, n}, b{twos.data(), n, columns, n};
    const auto plain = poisoned<TypeParam>(n * columns), adjoint = poisoned<TypeParam>(n * columns);
    detail::multiply<TypeParam, double>(TypeParam(), a, b, {plain.data(), n, columns, n});
    detail::multiply_adjoint<TypeParam, double>(TypeParam(), a, b, {adjoint.data(), n, columns, n});
    EXPECT_EQ(download(plain), Values(n * columns, 4 * n));
    EXPECT_EQ(download(adjoint), Values(n * columns, 4 * n));
  }
}

#ifdef KOKKOS_ENABLE_CUDA
/// A product that is queued on the other thread's stream is not waited for, and leaves its sum short.
TEST(DenseProducts, TwoThreadsKeepToTheirOwnStreams) {
  using Exec = Kokkos::Cuda;
  constexpr Index n = 256;
  constexpr int rounds = 2000;
  const auto instances = Kokkos::Experimental::partition_space(Exec(), 1, 1);
  const auto ones = upload<Exec>(Values(n * n, 1));
  const decltype(ones) sums[2] = {upload<Exec>(Values(n * n, 0)), upload<Exec>(Values(n * n, 0))};
  int wrong[2] = {};
  const auto work = [&](int thread) {
    const Exec& exec = instances[thread];
    const detail::Columns<const double> factor{ones.data(), n, n, n};
    for (int round = 1; round <= rounds; ++round) {
      detail::multiply_add<Exec, double>(exec, factor, factor, {sums[thread].data(), n, n, n});
      double last = 0;
      cudaMemcpyAsync(&last, sums[thread].data() + n * n - 1, sizeof(last), cudaMemcpyDeviceToHost, exec.cuda_stream());
      cudaStreamSynchronize(exec.cuda_stream());
      wrong[thread] += last == static_cast<double>(n * round) ? 0 : 1;
    }
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  EXPECT_EQ(wrong[0] + wrong[1], 0);
}
#endif

}  // namespace
}  // namespace potentia::test
