// The originals' entry points, from the drop-in libraries.
#pragma once

extern "C" {
void gpupot(int n, double** star, double* pot);
void spline_inner_product_gpu_v3(const int* pairs, int count, int points, const double* x, const double* dx,
                                 const double* f, const double* g, double* result);
void create_beta_gk_gpu_float(int atoms, int size, const int* descriptions, const void* table, const double* gk,
                              const double* positions, void* beta);
void create_beta_gk_gpu_double(int atoms, int size, const int* descriptions, const void* table, const double* gk,
                               const double* positions, void* beta);
}

namespace potentia::bench {

/// Calls of the entry points stand under `if constexpr (has_drop_ins)`, so that they need no library without it.
#ifdef POTENTIA_HAS_DROP_INS
inline constexpr bool has_drop_ins = true;
#else
inline constexpr bool has_drop_ins = false;
#endif

}  // namespace potentia::bench
