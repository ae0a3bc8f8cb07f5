! Calls gpupot as NBODY6++GPU does, for the second particle alone.
program nbody6pp
  double precision :: m(2) = [2, 3], x(3, 2) = reshape([0, 0, 0, 0, 4, 0], [3, 2]), pot(2) = 9
  external gpupot
  call gpupot(0, 2, 1, 2, m, x, pot)
  print '(2f7.4)', pot
end program
