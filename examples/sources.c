/* A uniform cube of unit mass and side, by the fast multipole method, from C. */
#include <potentia.h>

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 48, N = SIDE * SIDE * SIDE };
static double mass[N], position[N][3], acceleration[N][3];

static void check(int status) {
  if (status == POTENTIA_OK) return;
  fprintf(stderr, "%s\n", potentia_message());
  exit(1);
}

int main(void) {
  const double G = 1, softening = 0.01, centre[3] = {0.5, 0.5, 0.5};
  for (int i = 0; i < N; ++i) {
    const int cell[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
    mass[i] = 1.0 / N;
    for (int c = 0; c < 3; ++c) position[i][c] = (cell[c] + 0.5) / SIDE;
  }

  double energy, potential;
  int method;
  potentia_sources* sources;
  check(potentia_sources_create(&sources, G, softening, POTENTIA_KERNEL_SPLINE, POTENTIA_PRECISION_DOUBLE,
                                POTENTIA_METHOD_FMM, 1e-4));
  check(potentia_sources_prepare(sources, N, mass, position[0], NULL, NULL));
  check(potentia_sources_field(sources, N, NULL, NULL, acceleration[0], NULL, &energy));
  check(potentia_sources_status(sources, &method, NULL));
  check(potentia_sources_field_at(sources, 1, centre, NULL, NULL, &potential, NULL, NULL));
  printf("W = %.2f, potential at the centre %.2f, by %s\n", energy, potential,
         method == POTENTIA_METHOD_FMM ? "fmm" : "direct sums");
  return potentia_destroy(sources);
}
