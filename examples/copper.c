/* From C: relaxes a block of copper with its cell, and then holds it at 300 K and no pressure. */
#include <potentia.h>

#include <stdio.h>
#include <stdlib.h>

enum { CUBES = 4, N = 4 * CUBES * CUBES * CUBES, SAMPLES = 100 };

static void check(int status) {
  if (status == POTENTIA_OK) return;
  fprintf(stderr, "%s\n", potentia_message());
  exit(1);
}

int main(void) {
  /* A MEAM library of one element, with its lattice constant of 3.62 angstrom and its cohesive energy of 3.54 eV. */
  FILE* library = fopen("copper.meam", "w");
  if (library == NULL) return 1;
  fputs("Cu fcc 12 29 63.546  5.1 3.9 2.1 5.5 2.3 3.62 3.54 0.9  1 2.6 3.1 2.2 1 3\n", library);
  fclose(library);

  const double a = 3.55, basis[4][3] = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}};
  double x[N][3], cell[9] = {CUBES * a, 0, 0, 0, CUBES * a, 0, 0, 0, CUBES * a}, energy, temperature;
  const int types[N] = {0};
  for (int i = 0; i < N; ++i)
    for (int c = 0, cube = i / 4; c < 3; ++c, cube /= CUBES) x[i][c] = a * (cube % CUBES + basis[i % 4][c]);

  const char* element = "Cu";
  potentia_meam* copper;
  check(potentia_meam_read(&copper, "copper.meam", NULL, 1, &element, 1, &element, POTENTIA_PRECISION_DOUBLE, 1));

  potentia_relax* relax;
  check(potentia_relax_create(&relax, copper, 1e-5, POTENTIA_CELL_ISO, NULL, NULL));
  check(potentia_relax_start(relax, N, types, x[0], NULL, cell, NULL));
  check(potentia_relax_converge(relax, 1000));
  check(potentia_relax_state(relax, x[0], cell));
  check(potentia_relax_report(relax, NULL, NULL, NULL, &energy, NULL, NULL, NULL));
  printf("a = %.4f angstrom, %.4f eV an atom\n", cell[0] / CUBES, energy / N);

  potentia_md* md;
  check(potentia_md_create(&md, copper, 0.005, 1, 0));
  check(potentia_md_set_thermostat(md, 300, 0.1, 0, 0));
  check(potentia_md_set_barostat(md, POTENTIA_CELL_ISO, NULL, NULL, 0.1));
  check(potentia_md_start(md, N, types, x[0], NULL, 600, NULL, NULL, cell, NULL, NULL));
  check(potentia_md_advance(md, 200));
  double mean_a = 0, mean_temperature = 0;
  for (int sample = 0; sample < SAMPLES; ++sample) {
    check(potentia_md_advance(md, 10));
    check(potentia_md_thermo(md, NULL, NULL, NULL, NULL, &temperature, NULL, NULL, NULL));
    check(potentia_md_state(md, NULL, NULL, cell));
    mean_a += cell[0] / CUBES / SAMPLES, mean_temperature += temperature / SAMPLES;
  }
  printf("a = %.3f angstrom at %.0f K\n", mean_a, mean_temperature);
  return potentia_destroy(md) || potentia_destroy(relax) || potentia_destroy(copper);
}
