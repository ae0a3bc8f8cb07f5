/* Calls gpupot as McLuster does, with floating-point traps on. Two of the stars are at one place. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

void gpupot(int n, double** star, double* pot);

int main(void) {
  double rows[3][7] = {{2, 0, 0, 0}, {1, 0, 4, 0}, {2, 0, 4, 0}}, pot = 7;
  double* star[3] = {rows[0], rows[1], rows[2]};
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  gpupot(3, star, &pot);
  printf("%f\n", pot);
  fflush(stdout);
  fedisableexcept(FE_ALL_EXCEPT);
  rows[1][2] = NAN;
  gpupot(3, star, &pot);
  return 0;
}
