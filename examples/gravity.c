/* The energy of a binary, from C, and what an error looks like. */
#include <potentia.h>

#include <stdio.h>

int main(void) {
  const double mass[2] = {0.5, 0.5}, position[2][3] = {{0, 0, 0}, {2, 0, 0}};
  double energy;
  potentia_gravity* gravity;
  if (potentia_gravity_create(&gravity, 1.0, 0.0, POTENTIA_PRECISION_DOUBLE) != POTENTIA_OK ||
      potentia_gravity_energy(gravity, 2, mass, position[0], &energy) != POTENTIA_OK) {
    fprintf(stderr, "%s\n", potentia_message());
    return 1;
  }
  printf("W = %.4f on %s\n", energy, potentia_backend());
  if (potentia_gravity_energy(gravity, 2, NULL, position[0], &energy) != POTENTIA_OK) puts(potentia_message());
  return potentia_destroy(gravity);
}
