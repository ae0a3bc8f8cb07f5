/* Half an orbit around a point mass, from the pericentre of an ellipse with a = 1 and e = 0.5, from C. */
#include <potentia.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int status) {
  if (status == POTENTIA_OK) return;
  fprintf(stderr, "%s\n", potentia_message());
  exit(1);
}

int main(void) {
  const double central_mass = 1, mass = 1, eta = 0.002, half_a_period = acos(-1);
  double position[3] = {0.5, 0, 0}, velocity[3] = {0, sqrt(3), 0}, energy;

  potentia_nbody* run;
  check(potentia_nbody_create(&run, 1, 0, POTENTIA_KERNEL_PLUMMER, POTENTIA_PRECISION_DOUBLE, POTENTIA_METHOD_DIRECT, 0,
                              POTENTIA_INTEGRATOR_HERMITE, eta, 0, 0));
  check(potentia_nbody_add_external(run, POTENTIA_EXTERNAL_POINT_MASS, &central_mass, NULL));
  check(potentia_nbody_start(run, 1, &mass, position, velocity, NULL, 0, 0, NULL));
  check(potentia_nbody_advance_to(run, half_a_period, NULL, NULL));
  check(potentia_nbody_state(run, position, velocity));
  check(potentia_nbody_totals(run, &energy, NULL, NULL, NULL));
  printf("x = %.4f, E = %.4f\n", position[0], energy);
  return potentia_destroy(run);
}
