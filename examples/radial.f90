! The norm and the mean radius of hydrogen's 1s state, from Fortran.
program radial
  use potentia
  implicit none
  integer(c_int64_t), parameter :: points = 1000, functions = 2
  real(c_double) :: r(points), values(points, functions), splines(points, 4, functions), integrals(functions)
  type(c_ptr) :: grid, plan
  integer :: i

  r = [(1d-6*exp(0.0175d0*i), i=1, points)]
  values(:, 1) = 2*exp(-r)
  values(:, 2) = r*values(:, 1)
  call check(potentia_grid_create(grid, points, r))
  call check(potentia_grid_spline(grid, functions, values, splines))
  call check(potentia_products_create(plan, grid, 2, 2_c_int64_t, reshape([0, 0, 0, 1], [2, 2])))
  call check(potentia_products_compute(plan, functions, splines, functions, splines, integrals))
  print '("norm ", f8.6, ", <r> ", f8.6)', integrals
  call check(potentia_destroy(plan))
  call check(potentia_destroy(grid))

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= potentia_ok) error stop potentia_message()
  end subroutine

end program
