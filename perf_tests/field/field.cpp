#include <potentia/field.hpp>

#include "harness.hpp"

namespace potentia::bench {

/// b += s a, or b = s, in 16-byte steps: the memory's ceilings.
template <bool Reads>
struct Stream {
  static constexpr Index run = detail::on_host<Exec> ? 4096 : 1;
  using Pair = detail::Packet<double, 2>;
  const Pair* a;
  Pair* b;
  KOKKOS_FUNCTION void operator()(Index block) const {
    POTENTIA_SIMD
    for (Index i = block * run; i < (block + 1) * run; ++i)
      b[i] = Reads ? Pair{{b[i][0] + a[i][0] / 2, b[i][1] + a[i][1] / 2}} : Pair{{static_cast<double>(block), 0.3}};
  }
};

namespace {

template <bool Reads>
void stream(benchmark::State& state) {
  using Kernel = Stream<Reads>;
  constexpr Index n = Index{1} << 28;
  const auto a = scrambled_array<double>(n);
  const auto b = scrambled_array<double>(n);
  const Kernel kernel{reinterpret_cast<typename Kernel::Pair*>(a.data()),
                      reinterpret_cast<typename Kernel::Pair*>(b.data())};
  const double seconds =
      time_calls(state, 11, [&] { detail::for_each("stream", Exec(), n / 2 / Kernel::run, kernel); });
  state.counters["GB/s"] = (Reads ? 24e-9 : 8e-9) * n / seconds;
  Kokkos::deep_copy(b, 1);
  detail::for_each("stream", Exec(), n / 2 / Kernel::run, kernel);
  require_small(state, std::abs(element(b, n - 1) - (Reads ? 1 + scrambled(n - 1) / 2 : 0.3)), 1e-13);
}

/// The median of the call's speed over that of a plain loop on the same memory. They take turns, since a shared host's
/// bandwidth wavers.
template <class View, class Call>
double share_of_plain_loop(const View& out, const View& psi, const Call& call) {
  using Kernel = Stream<true>;
  const Kernel kernel{reinterpret_cast<Kernel::Pair*>(psi.data()), reinterpret_cast<Kernel::Pair*>(out.data())};
  const Index runs = out.size() * sizeof(typename View::value_type) / sizeof(Kernel::Pair) / Kernel::run;
  std::vector<double> shares(21);
  for (double& share : shares)
    share = seconds_for([&] { detail::for_each("stream", Exec(), runs, kernel); }) / seconds_for(call);
  std::sort(shares.begin(), shares.end());
  return shares[shares.size() / 2];
}

/// `padded` has three spare points after each row. In `ghosts`, psi alone has three more layers on every side.
enum class Storage { row_major, column_major, padded, ghosts };

template <class T>
void field(benchmark::State& state, int bands, std::array<int, 3> n, Storage storage) {
  using Real = typename detail::RealOf<T>::type;

  constexpr Index parts = sizeof(T) / sizeof(Real);
  const LinearField field{{0.01, 0.02, 0.03}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {3, 5, 7}};
  const Index stored_z = n[2] + (storage == Storage::padded ? 3 : 0), layers = storage == Storage::ghosts ? 6 : 0;
  const auto psi = scrambled_array<T>(bands, n[0] + layers, n[1] + layers, stored_z + layers);
  const auto out = allocate<Exec, T>(bands, n[0], n[1], stored_z);
  const auto strides_of = [&](const auto& array) {
    if (storage == Storage::column_major)
      return std::array<Index, 4>{1, bands, Index{bands} * n[0], Index{bands} * n[0] * n[1]};
    return std::array<Index, 4>{Index(array.stride(0)), Index(array.stride(1)), Index(array.stride(2)), 1};
  };
  const auto active = [&](T* first, const std::array<Index, 4>& strides) {
    const Kokkos::LayoutStride layout(bands, strides[0], n[0], strides[1], n[1], strides[2], n[2], strides[3]);
    return Kokkos::View<T****, Kokkos::LayoutStride, Exec::memory_space, detail::Unmanaged>(first, layout);
  };
  const auto out_strides = strides_of(out), psi_strides = strides_of(psi);
  const Index psi_first = layers / 2 * (psi_strides[1] + psi_strides[2] + psi_strides[3]);
  const auto to = active(out.data(), out_strides), from = active(psi.data() + psi_first, psi_strides);

  const double seconds = time_calls(state, 11, [&] { add_linear_field(Exec(), to, from, field); });
  state.counters["GB/s"] = 3e-9 * sizeof(T) * static_cast<double>(to.size()) / seconds;
  if (detail::on_host<Exec> && to.span_is_contiguous() && from.span_is_contiguous())
    state.counters["of_plain_loop"] = share_of_plain_loop(out, psi, [&] { add_linear_field(Exec(), to, from, field); });
  Kokkos::deep_copy(out, T(0));
  add_linear_field(Exec(), to, from, field);
  double error = 0;
  for (Index flat : sample_offsets(to.size())) {
    double potential = 0;
    Index in_out = 0, in_psi = psi_first;
    for (int c = 2; c >= 0; flat /= n[c--]) {
      potential += field.strength[c] * static_cast<double>(flat % n[c] + field.begin[c]);
      in_out += flat % n[c] * out_strides[c + 1];
      in_psi += flat % n[c] * psi_strides[c + 1];
    }
    in_out += flat * out_strides[0];
    in_psi += flat * psi_strides[0];
    const double found = Kokkos::complex<Real>(element(out, in_out)).real();
    error = worse(error, std::abs(found / (potential * scrambled(parts * in_psi)) - 1));
  }
  require_small(state, error, sizeof(Real) == 8 ? 1e-14 : 1e-6);
}

}  // namespace

void add_field() {
  using Size = std::array<int, 3>;
  add("ceiling/add_scaled", stream<true>);
  add("ceiling/store", stream<false>);
  add("field/real_256x96", field<double>, 256, Size{96, 96, 96}, Storage::row_major);
  add("field/complex_128x96", field<Kokkos::complex<double>>, 128, Size{96, 96, 96}, Storage::row_major);
  add("field/real_1024x45x47x49", field<double>, 1024, Size{45, 47, 49}, Storage::row_major);
  add("field/real_1x192", field<double>, 1, Size{192, 192, 192}, Storage::row_major);
  add("field/float_256x96", field<float>, 256, Size{96, 96, 96}, Storage::row_major);
  add("field/layout_left_256x96", field<double>, 256, Size{96, 96, 96}, Storage::column_major);
  add("field/padded_256x96", field<double>, 256, Size{96, 96, 96}, Storage::padded);
  add("field/padded_float_256x96", field<float>, 256, Size{96, 96, 96}, Storage::padded);
  add("field/padded_complex_128x96", field<Kokkos::complex<double>>, 128, Size{96, 96, 96}, Storage::padded);
  add("field/ghosts_256x96", field<double>, 256, Size{96, 96, 96}, Storage::ghosts);
  add("field/ghosts_float_256x96", field<float>, 256, Size{96, 96, 96}, Storage::ghosts);
  add("field/real_70000x8", field<double>, 70000, Size{8, 8, 8}, Storage::row_major);
  add("large/field_530x160", field<double>, 530, Size{160, 160, 160}, Storage::row_major);
  add("large/field_padded_float_530x160", field<float>, 530, Size{160, 160, 160}, Storage::padded);
}

}  // namespace potentia::bench
