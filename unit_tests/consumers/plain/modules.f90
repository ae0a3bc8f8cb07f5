! Every function of the Fortran module that the example leaves out, on closed forms.
program modules
  use potentia
  implicit none
  integer, parameter :: long = c_int64_t, dp = c_double
  real(dp), parameter :: unit(3, 3) = reshape([1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 3]), zero(3) = 0

  call field
  call grid
  call grid_domain
  call radial
  call projectors
  call plane_waves
  call eam
  call meam
  call drivers
  call gravity
  call sources
  call nbody
  if (len(potentia_version()) < 5 .or. len(potentia_backend()) < 3) error stop "no version or back end"
  print '(a)', "passed"

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= potentia_ok) error stop potentia_message()
  end subroutine

  subroutine expect(what, found, expected)
    character(*), intent(in) :: what
    real(dp), intent(in) :: found(:), expected(:)
    if (.not. all(abs(found - expected) < 1d-6)) error stop what
  end subroutine

  subroutine field
    complex(dp) :: psi(2, 1, 1) = (0, 1), out(2, 1, 1) = 0
    call check(potentia_add_linear_field(potentia_complex_double, 1_long, [1_long, 1_long, 2_long], out=out, psi=psi, &
                                         strength=[0d0, 0d0, 2d0], grid_vectors=unit, begin=[0_long, 0_long, 4_long]))
    call expect("field", aimag(out(:, 1, 1)), [8d0, 10d0])
  end subroutine

  !> Two points a period, and k = 1/4: the wave (1, exp(i pi / 4)) has the kinetic energy 1 - cos(pi / 4).
  subroutine grid
    complex(dp) :: psi(2), out(2), x(2)
    integer(c_int) :: iterations
    type(c_ptr) :: h
    psi = [(1d0, 0d0), exp((0d0, 1d0)*atan(1d0))]
    call check(potentia_hamiltonian_create(h, [1_long, 1_long, 2_long], unit, [1, 1, 1], 1, 0))
    call check(potentia_hamiltonian_set_k_point(h, [0d0, 0d0, 0.25d0]))
    call check(potentia_hamiltonian_apply_h(h, potentia_complex_double, 1_long, psi, out))
    call expect("kinetic", real(out/psi), [1, 1]*(1 - sqrt(0.5d0)))
    call check(potentia_hamiltonian_set_kinetic_factor(h, 0d0))
    call check(potentia_hamiltonian_set_potential(h, potentia_double, [1d0, 2d0]))
    call check(potentia_hamiltonian_set_field(h, [0d0, 0d0, 3d0]))
    call check(potentia_hamiltonian_set_projectors(h, 1_long, [1], [1_long], [0, 0, 1], [2d0]))
    call check(potentia_hamiltonian_set_matrices(h, [1d0], [0.5d0]))
    call check(potentia_hamiltonian_apply_s(h, potentia_complex_double, 1_long, psi, out))
    call expect("overlap", real(out/psi), [1d0, 3d0])
    call check(potentia_hamiltonian_apply(h, 0.5d0, 1_long, psi, out))
    call expect("potentials", aimag(out/psi), [0.5d0, 4.5d0])
    x = 0
    call check(potentia_hamiltonian_solve(h, 0.5d0, 1_long, x, out, 1d-10, 100, 1d-15, iterations))
    call expect("solve", abs(x - psi), [0d0, 0d0])
  end subroutine

  !> The lower of two domains that mirror each other.
  subroutine grid_domain
    procedure(potentia_exchange), pointer :: exchange
    procedure(potentia_sum), pointer :: sum
    real(dp) :: out(1)
    type(c_ptr) :: h
    exchange => mirror
    sum => twice
    call check(potentia_hamiltonian_create_on_domain(h, [1_long, 1_long, 2_long], unit, radius=1, directions=0, &
                                                     begin=[0_long, 0_long, 0_long], own_shape=[1_long, 1_long, 1_long], &
                                                     exchange=c_funloc(exchange), sum=c_funloc(sum), context=c_null_ptr))
    call check(potentia_hamiltonian_apply_h(h, potentia_double, 1_long, [1d0], out))
    call expect("domain", out, [2.5d0])
  end subroutine

  integer(c_int) function mirror(context, axis, count, to_lower, to_upper, from_lower, from_upper) bind(c)
    type(c_ptr), value :: context
    integer(c_int), value :: axis
    integer(long), value :: count
    real(dp), intent(in), optional :: to_lower(count), to_upper(count)
    real(dp), intent(out), optional :: from_lower(count), from_upper(count)
    from_upper = to_upper
    mirror = merge(1, 0, axis /= 2 .or. present(to_lower) .or. present(from_lower) .or. c_associated(context))
  end function

  integer(c_int) function twice(context, count, values) bind(c)
    type(c_ptr), value :: context
    integer(long), value :: count
    real(dp), intent(inout) :: values(count)
    values = 2*values
    twice = merge(1, 0, c_associated(context))
  end function

  subroutine radial
    real(dp) :: x(4) = [0d0, 0.5d0, 1.5d0, 2d0], r(4, 4), result(1)
    type(c_ptr) :: grid, plan
    call check(potentia_grid_create(grid, 4_long, x))
    call check(potentia_grid_spline(grid, 1_long, x, r))
    call check(potentia_grid_evaluate(grid, 1_long, r, 1_long, [1.25d0], 0, result))
    call expect("evaluate", result, [1.25d0])
    call check(potentia_integrals_create(plan, grid, 0, 1_long, [0, 0, 0]))
    call check(potentia_integrals_compute(plan, 1_long, 1_long, r, 1_long, r, result))
    call expect("integrals", result, [4d0])
  end subroutine

  subroutine projectors
    real(dp) :: r(500), d(1), forces(3), stress(3, 3)
    complex(dp), allocatable :: beta(:), h_psi(:)
    complex(dp) :: overlap(1)
    integer(c_int), allocatable :: miller(:, :)
    integer(long) :: size, rows
    type(c_ptr) :: pseudo(1), species, p
    integer :: i, file
    r = [(0.02d0*i, i=0, 499)]
    open (newunit=file, file="gaussian.upf")
    write (file, *) '<UPF><PP_HEADER mesh_size="500" number_of_proj="1"/><PP_MESH><PP_R>', r, '</PP_R></PP_MESH>', &
      '<PP_NONLOCAL><PP_BETA.1 angular_momentum="0">', 2*acos(-1d0)**(-0.25d0)*r*exp(-r*r/2), &
      '</PP_BETA.1><PP_DIJ>3</PP_DIJ></PP_NONLOCAL></UPF>'
    close (file)
    call check(potentia_pseudo_read(pseudo(1), "gaussian.upf  "))
    call check(potentia_species_create(species, 1, pseudo, 5d0, potentia_quadrature_sirius))
    call check(potentia_gk_sphere(12*unit, zero, 5d0, 0_long, count=size))
    allocate (miller(3, size), beta(size))
    allocate (h_psi(size), source=(0d0, 0d0))
    call check(potentia_gk_sphere(12*unit, zero, 5d0, size + 0, miller, size))
    call check(potentia_projectors_create_with(p, species, 12*unit, 1_long, [0], zero, zero, 1_long, miller, 0, 0_long))
    call check(potentia_projectors_set_k_point(p, zero, size, miller))
    call check(potentia_projectors_shape(p, rows))
    call check(potentia_projectors_matrices(p, d))
    call check(potentia_projectors_values(p, beta))
    call check(potentia_projectors_apply_h_and_s(p, 1_long, beta, potentia_matrices_real, h_psi=h_psi))
    call check(potentia_projectors_project(p, 1_long, h_psi, overlap))
    call check(potentia_projectors_forces_with(p, 1_long, beta, [1d0], form=potentia_matrices_real, forces=forces, &
                                               stress=stress))
    call expect("projectors", [real(rows, dp), d, real(overlap), forces, stress(1, 1)], [1d0, 1.5d0, 1.5d0, zero, 0d0])
  end subroutine

  !> One Gaussian projector whose charge is its own square, on a half sphere, in arrays as Quantum ESPRESSO has them.
  subroutine plane_waves
    real(dp), parameter :: pi = acos(-1d0), moved(3) = 0.25d0
    real(dp) :: r(501), r_beta(501), rho(1), d(1), q(1), forces(3), stress(3, 3), valence
    complex(dp), allocatable :: evc(:, :), h_psi(:, :), s_psi(:, :), field(:)
    complex(dp) :: blocks(4)
    integer(c_int), allocatable :: whole(:, :), miller(:, :)
    integer(c_int) :: labels(4, 1)
    integer(long) :: npw, npwx
    type(c_ptr) :: pseudo(1), species, p, charges, fields
    integer :: i
    r = [(0.02d0*i, i=0, 500)]
    r_beta = 2*pi**(-0.25d0)*r*exp(-r*r/2)
    call check(potentia_pseudo_create(pseudo(1), 501_long, r, 0*r + 0.02d0, 1, [0], r_beta=r_beta, d=[1.5d0], q=[1d0]))
    call check(potentia_pseudo_set_charges(pseudo(1), 501_long, 1, r_beta**2))
    call check(potentia_pseudo_set_local(pseudo(1), 3d0, atomic_density=3*r_beta**2))
    call check(potentia_pseudo_valence(pseudo(1), valence))
    call check(potentia_species_create(species, 1, pseudo, 5d0, potentia_quadrature_qe))
    call check(potentia_gk_sphere(12*unit, zero, 5d0, 0_long, count=npwx))
    allocate (whole(3, npwx))
    call check(potentia_gk_sphere(12*unit, zero, 5d0, npwx + 0, whole, npwx))
    miller = whole(:, pack([(i, i=1, int(npwx))], matmul([10000, 100, 1], whole) >= 0))
    npw = size(miller, 2)

    call check(potentia_projectors_create_with(p, species, 12*unit, 1_long, [0], zero, zero, npw, miller, &
                                               potentia_half_sphere, 0_long))
    call check(potentia_projectors_set_positions(p, moved))
    call check(potentia_projectors_set_leading_dimension(p, npwx))
    call check(potentia_projectors_row_labels(p, labels))
    allocate (evc(npwx, 2), h_psi(npwx, 2), s_psi(npwx, 2), field(npw), source=(0d0, 0d0))
    call check(potentia_projectors_values(p, evc(:, 2)))
    call check(potentia_projectors_apply_h_and_s(p, 2_long, evc, potentia_matrices_real, [4d0], h_psi=h_psi, &
                                                 s_psi=s_psi))
    rho = 0
    call check(potentia_projectors_density_matrix(p, 2_long, evc, [1d0, 2d0], rho))
    call check(potentia_projectors_spin_blocks(p, 1, [4d0], blocks))
    call check(potentia_projectors_forces_with(p, 2_long, evc, [1d0, 2d0], form=potentia_matrices_real, forces=forces))
    call expect("H and S", [real([h_psi(1, 2), s_psi(1, 2)]/evc(1, 2)), rho, real(blocks), forces, 1d0*labels], &
                [4d0, 2d0, 2d0, 4d0, 0d0, 0d0, 4d0, zero, zero, 0d0])

    call check(potentia_augmentation_create(charges, species, 12*unit, 1_long, [0], zero, npw, miller, &
                                            potentia_half_sphere, 0_long))
    call check(potentia_augmentation_set_positions(charges, moved))
    call check(potentia_augmentation_density(charges, 1, rho, field))
    call check(potentia_augmentation_q_matrices(charges, q))
    call expect("charge", [1728*real(field(1)), q], [2d0, 1d0])
    field = 0
    field(1) = 0.5d0
    call check(potentia_augmentation_d_matrices(charges, 1, field, d))
    call check(potentia_augmentation_forces(charges, 1, rho, field, forces, stress))
    call expect("screened D", [d, forces, stress(1, 1)], [2d0, zero, 0d0])

    call check(potentia_fields_create(fields, species, 12*unit, 1_long, [0], zero, npw, miller, potentia_half_sphere))
    call check(potentia_fields_set_positions(fields, moved))
    call check(potentia_fields_forces(fields, potentia_atomic_density, field, stress=stress))
    call check(potentia_fields_values(fields, potentia_atomic_density, field))
    call expect("atomic density", 1728*[real(field(1)), stress(1, 1)], [valence, -1.5d0])
  end subroutine

  ! F = -rho and a density of 4 - r, for an atom and its ghost at a distance of 3.
  subroutine eam
    real(dp) :: x(3, 2) = reshape([0, 0, 0, 3, 0, 0], [3, 2]), slope(1), forces(3, 1), energy, cutoff
    type(c_ptr) :: handle
    integer :: file
    if (potentia_eam_read(handle, ["absent"], 0, ["Cu"], 0, 0d0) /= potentia_bad_input) error stop "no error"
    if (index(potentia_message(), "absent: cannot read") == 0) error stop potentia_message()
    open (newunit=file, file="linear.eam")
    write (file, '(a)') "", "", "", "1 Cu", "5 2 5 1 4", "29 63.5", "0 -2 -4 -6 -8", "4 3 2 1 0", "0 0 0 0 0"
    close (file)
    call check(potentia_eam_read(handle, ["linear.eam"], potentia_style_detect, ["  ", "Cu"], 0, 0.5d0))
    call check(potentia_eam_cutoff(handle, cutoff))
    call check(potentia_eam_densities(handle, 2_long, 1_long, x, [1, 1]))
    call check(potentia_eam_pack(handle, 1_long, [0], slope))
    call check(potentia_eam_unpack(handle, 1_long, [1], slope))
    call check(potentia_eam_forces(handle, 0, forces, energy=energy))
    call expect("eam", [cutoff, energy, forces], [4d0, -1d0, 2d0, 0d0, 0d0])
    if (potentia_eam_set_zbl(handle, 1d0, 5d0) /= potentia_bad_input) error stop "ZBL past the cutoff"
    call check(potentia_eam_set_zbl(handle, 1d0, 2d0))
  end subroutine

  ! MEAM's reference crystal has the cohesive energy, and no virial.
  subroutine meam
    real(dp) :: x(3, 1) = 0, cell(3, 3) = 1.8d0*reshape([0, 1, 1, 1, 0, 1, 1, 1, 0], [3, 3]), energy, virial(6), reach
    type(c_ptr) :: handle
    integer :: file
    open (newunit=file, file="library.meam")
    write (file, '(a)') "Cu fcc 12 29 63.5", "5.1 3.9 2.1 5.5 2.3 3.6 3.5 0.9", "1 2.6 3.1 2.2 1 3"
    close (file)
    call check(potentia_meam_read(handle, "library.meam", "", ["Cu"], ["  ", "Cu"], potentia_precision_double, 0.5d0))
    call check(potentia_meam_reach(handle, reach))
    call check(potentia_meam_compute(handle, 1_long, 1_long, x, [1], cell, add=0, energy=energy, virial=virial))
    if (reach <= 4 .or. any(abs([energy + 3.5d0, virial]) > 1d-6)) error stop "meam"
  end subroutine

  ! The same crystal relaxes to its lattice constant. Its one atom feels no force, so it keeps its velocity.
  subroutine drivers
    real(dp), parameter :: fcc(3, 3) = reshape([0, 1, 1, 1, 0, 1, 1, 1, 0], [3, 3])
    real(dp) :: x(3, 1) = 0, v(3, 1), cell(3, 3), energy, energies(1), time, volume, memory(potentia_md_memory_size)
    integer(long) :: step, builds, past_table
    integer(c_int) :: converged
    type(c_ptr) :: copper, relax, md
    call check(potentia_meam_read(copper, "library.meam", "", ["Cu"], ["Cu"], potentia_precision_double, 1d0))
    call check(potentia_relax_create(relax, copper, 1d-8, potentia_cell_iso))
    call check(potentia_relax_start(relax, 1_long, [0], x, cell=1.75d0*fcc))
    if (potentia_relax_converge(relax, 1_long) /= potentia_not_converged) error stop "one step"
    call check(potentia_relax_converge(relax, 100_long))
    call check(potentia_relax_report(relax, converged, energy=energy))
    call check(potentia_relax_state(relax, x, cell))
    call check(potentia_relax_results(relax, energies=energies))
    call check(potentia_relax_status(relax, atom_past_table=past_table))
    call expect("relax", [1d0*converged, energy, energies, cell(2, 1), 1d0*past_table], [1d0, -3.5d0, -3.5d0, 1.8d0, -1d0])

    call check(potentia_md_create(md, copper, 0.001d0, 1_long, 0))
    call check(potentia_md_start(md, 1_long, [0], x, [1d0, 2d0, 3d0], 0d0, [50d0], [0, 1, 0], cell))
    call check(potentia_md_advance(md, 10_long))
    call check(potentia_md_state(md, x, v))
    call check(potentia_md_memory(md, memory))
    call check(potentia_md_set_dt(md, 0.002d0))
    call check(potentia_md_start(md, 1_long, [0], x, v, 0d0, cell=cell, memory=memory))
    call check(potentia_md_advance(md, 5_long))
    call check(potentia_md_state(md, x))
    call check(potentia_md_results(md, energies=energies))
    call check(potentia_md_set_cell(md, 2*fcc))
    call check(potentia_md_thermo(md, step, time, volume=volume))
    call expect("md", [x(:, 1), energies, 1d0*step, time, volume], [0.02d0, 0d0, 0.06d0, -3.5d0, 15d0, 0.02d0, 16d0])
    call check(potentia_md_set_atoms(md, velocities=[3d0, 2d0, 1d0]))
    call check(potentia_md_state(md, velocities=v))
    call expect("new velocities", v(:, 1), [3d0, 2d0, 1d0])

    call check(potentia_md_set_thermostat(md, 0d0, 0.01d0, 0d0, 0_long))
    call check(potentia_md_set_barostat(md, potentia_cell_aniso, held=[0, 0, 1], damping=0.1d0))
    call check(potentia_md_advance(md, 100_long))
    call check(potentia_md_remove_barostat(md))
    call check(potentia_md_remove_thermostat(md))
    call check(potentia_md_thermo(md, ke=energy, volume=volume))
    call check(potentia_md_status(md, builds))
    if (energy > 1d-12 .or. volume > 15 .or. builds < 1) error stop "thermostat and barostat"
  end subroutine

  subroutine gravity
    real(dp) :: mass(2) = [2, 3], x(3, 2) = reshape([0, 0, 0, 0, 4, 0], [3, 2]), energy, potential(1)
    type(c_ptr) :: handle
    call check(potentia_gravity_create(handle, 2d0, 0d0, potentia_precision_double))
    call check(potentia_gravity_energy(handle, 2_long, mass, x, energy))
    call check(potentia_gravity_field(handle, 2_long, mass, x, count=1_long, targets=[1], potential=potential))
    call expect("gravity", [energy, potential], [-3d0, -1d0])
  end subroutine

  ! The softenings make each pair's s 5, and the spline's potential at its centre is -2.8 m / h.
  subroutine sources
    real(dp) :: mass(2) = [2, 3], x(3, 2) = reshape([0, 0, 0, 0, 4, 0], [3, 2]), v(3, 2) = 0
    real(dp) :: energy, potential(2), acceleration(3, 2), jerk(3, 1)
    integer(c_int) :: method, lists(2)
    integer(long) :: coincident
    type(c_ptr) :: handle
    call check(potentia_sources_create(handle, 1d0, 0d0, potentia_kernel_plummer, potentia_precision_double, &
                                       potentia_method_fmm, 1d-4))
    call check(potentia_sources_prepare(handle, 2_long, mass, x, softening=[3d0, 3d0]))
    call check(potentia_sources_field(handle, 2_long, acceleration=acceleration, energy=energy))
    call expect("sources", [energy, acceleration(:, 1)], [-1.2d0, 0d0, 12d0/125, 0d0])
    call check(potentia_sources_field_at(handle, 1_long, x(:, 1), softening=[3d0], potential=potential))
    call expect("points", potential(:1), [-2d0/3 - 0.6d0])

    v(1, 2) = 1
    call check(potentia_sources_prepare(handle, 2_long, mass, x, v))
    call check(potentia_sources_field(handle, 1_long, [0], jerk=jerk))
    call expect("jerk", jerk(:, 1), [3d0/64, 0d0, 0d0])
    call check(potentia_sources_field_at(handle, 2_long, x, potential=potential))
    call check(potentia_sources_status(handle, method, coincident))
    if (method /= potentia_method_direct .or. coincident /= 2) error stop "status"
    call check(potentia_sources_regular_field(handle, 1_long, x, v, [1d0], [0d0], 0, jerk=jerk, width=2_long, &
                                              lists=lists))
    call expect("regular force", [jerk(:, 1), real(lists, dp)], [3d0/64, 0d0, 0d0, 1d0, 0d0])
    call check(potentia_destroy(handle))

    call check(potentia_sources_create(handle, 1d0, 2d0, potentia_kernel_spline, potentia_precision_double, &
                                       potentia_method_direct, 0d0))
    call check(potentia_sources_prepare(handle, 2_long, mass, x))
    call check(potentia_sources_field_at(handle, 1_long, zero, potential=potential))
    call expect("spline", potential(:1), [-2.8d0 - 0.75d0])
  end subroutine

  ! A star on a circle around a point mass, stored after a quarter of it; then a pair that falls together.
  subroutine nbody
    real(dp), parameter :: quarter = acos(0d0)
    real(dp) :: x(3, 2), v(3, 2), energy, angular_momentum(3), time
    real(dp), allocatable :: memory(:)
    integer(long) :: size, pair(2)
    integer(c_int) :: is_continued
    procedure(potentia_go_on), pointer :: go_on
    type(c_ptr) :: run
    go_on => always
    call check(potentia_nbody_create(run, 1d0, 0d0, potentia_kernel_plummer, potentia_precision_double, &
                                     potentia_method_direct, 0d0, potentia_integrator_hermite, 1d-3, 0d0, 0d0))
    call check(potentia_nbody_add_external(run, potentia_external_point_mass, [1d0]))
    call check(potentia_nbody_start(run, 1_long, [2d0], unit(:, 1), unit(:, 2), time=0d0, memory_size=0_long))
    call check(potentia_nbody_advance_to(run, quarter, c_funloc(go_on), c_null_ptr))
    call check(potentia_nbody_state(run, x, v))
    call check(potentia_nbody_memory(run, 0_long, size=size))
    allocate (memory(size))
    call check(potentia_nbody_memory(run, size, memory))
    call check(potentia_nbody_start(run, 1_long, [2d0], x, v, time=quarter, memory_size=size, memory=memory))
    call check(potentia_nbody_status(run, time, is_continued=is_continued))
    call check(potentia_nbody_totals(run, energy, angular_momentum=angular_momentum))
    call expect("orbit", [x(:, 1), time, 1d0*is_continued, energy, angular_momentum(3)], &
                [unit(:, 2), quarter, 1d0, -1d0, 2d0])

    x = reshape([9, 0, 0, 10, 0, 0], [3, 2])
    call check(potentia_nbody_start(run, 2_long, [9d0, 9d0], x, 0*x, time=0d0, memory_size=0_long))
    if (potentia_nbody_advance_to(run, 1d0, c_null_funptr, c_null_ptr) /= potentia_step_too_short) error stop "floor"
    call check(potentia_nbody_close_pair(run, pair))
    if (sum(pair) /= 1) error stop "pair"
  end subroutine

  integer(c_int) function always(context, time) bind(c)
    type(c_ptr), value :: context
    real(dp), value :: time
    always = merge(1, 0, time >= 0 .and. .not. c_associated(context))
  end function

end program
