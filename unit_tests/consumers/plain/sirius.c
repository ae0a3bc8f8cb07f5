/* Calls SIRIUS's entry points, here with host arrays. */
#include <complex.h>
#include <stdio.h>

void spline_inner_product_gpu_v3(const int* pairs, int count, int points, const double* x, const double* dx,
                                 const double* f, const double* g, double* result);
void create_beta_gk_gpu_double(int atoms, int size, const int* description, const double complex* table,
                               const double* gk, const double* positions, double complex* beta);

int main(void) {
  const int pair[2] = {0, 0}, description[4] = {1, 0, 0, 0};
  const double x[2] = {0, 2}, dx[1] = {2}, one[8] = {1}, gk[3] = {1, 0, 0}, position[3] = {0.25, 0, 0};
  const double complex table = 3;
  double integral;
  double complex beta;
  spline_inner_product_gpu_v3(pair, 1, 2, x, dx, one, one, &integral);
  create_beta_gk_gpu_double(1, 1, description, &table, gk, position, &beta);
  printf("%f %f %f\n", integral, creal(beta) + 1e-9, cimag(beta));
  return 0;
}
