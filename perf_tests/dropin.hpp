// The originals' entry points, from the drop-in libraries.
#pragma once

extern "C" {
void gpupot(int n, double** star, double* pot);
void gpunb_open_(const int* nmax, const int* rank);
void gpunb_send_(const int* nj, const double* m, const double* x, const double* v);
void gpunb_regf_(const int* ni, const double* h2, const double* dtr, const double* xi, const double* vi, double* acc,
                 double* jrk, double* pot, const int* lmax, const int* nnbmax, int* list, const int* m_flag);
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
