/* A REBOUND program with Potentia's gravity. test_rebound.py compiles it against the installed REBOUND. */
#include <potentia.h>
#include <rebound.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void expect(int holds, const char* what) {
  if (!holds) printf("failed: %s\n", what);
  failures += !holds;
}

static void drag(struct reb_simulation* r) {
  for (size_t i = 0; i < r->N; ++i) r->particles[i].ax -= 0.1 * r->particles[i].vx;
}

static struct reb_simulation* planets(void) {
  struct reb_simulation* r = reb_simulation_create();
  reb_simulation_set_integrator(r, "whfast");
  r->dt = 0.01;
  r->additional_forces = drag;
  reb_simulation_add_fmt(r, "m", 1.0);
  for (int i = 1; i < 5; ++i) reb_simulation_add_fmt(r, "m a f", 1e-3, 1.0 * i, 2.0 * i);
  return r;
}

int main(void) {
  struct reb_simulation *r = planets(), *own = planets();
  if (potentia_rebound_attach(r, POTENTIA_METHOD_DIRECT, 0, POTENTIA_PRECISION_DOUBLE) != POTENTIA_OK)
    fprintf(stderr, "%s\n", potentia_message());
  reb_simulation_integrate(r, 1.0);
  reb_simulation_integrate(own, 1.0);
  expect(r->gravity == REB_GRAVITY_CUSTOM, "it is attached");
  expect(fabs(r->particles[2].x - own->particles[2].x) < 1e-13, "the positions match");

  r->N_ghost_x = 1;
  expect(reb_simulation_integrate(r, 2.0) == REB_STATUS_GENERIC_ERROR, "ghost boxes end the run");
  expect(r->t < 1.02 && isnan(r->particles[2].vx), "the failed step does not look right");
  expect(potentia_rebound_attach(r, POTENTIA_METHOD_DIRECT, 0, POTENTIA_PRECISION_DOUBLE) == POTENTIA_BAD_INPUT &&
             strstr(potentia_message(), "potentia_rebound_attach: ghost boxes") != NULL,
         "ghost boxes are refused");
  reb_simulation_free(r);

  r = planets();
  expect(potentia_rebound_guard(r) == POTENTIA_BAD_INPUT, "a guard needs an attachment");
  expect(potentia_rebound_attach_with(r, reb_version_str, sizeof(*r) + 120, reb_simulation_error, 0, 0, 0) ==
             POTENTIA_BAD_INPUT,
         "another layout is refused");
  expect(potentia_rebound_attach(NULL, 0, 0, 0) == POTENTIA_BAD_INPUT, "null is refused");
  expect(potentia_rebound_attach(r, POTENTIA_METHOD_FMM, 1e-3, POTENTIA_PRECISION_DOUBLE) == POTENTIA_OK &&
             potentia_rebound_guard(r) == POTENTIA_OK,
         "it is guarded");
  struct reb_simulation* copy = reb_simulation_copy(r);
  expect(reb_simulation_integrate(copy, 1.0) == REB_STATUS_SUCCESS, "a copy runs");
  reb_simulation_integrate(r, 1.0);
  r->N_ghost_x = 1;
  expect(reb_simulation_integrate(r, 2.0) == REB_STATUS_GENERIC_ERROR, "ghost boxes end a guarded run");
  expect(r->t == 1.0 && fabs(r->particles[2].x - own->particles[2].x) < 1e-13, "the refused step moves nothing");
  expect(potentia_rebound_detach(r) == POTENTIA_OK && reb_simulation_integrate(r, 1.1) == REB_STATUS_SUCCESS,
         "REBOUND's own gravity takes ghost boxes");

  reb_simulation_free(copy);
  reb_simulation_free(own);
  reb_simulation_free(r);
  return failures;
}
