!> Potentia for Fortran 2018. potentia.h describes each function, and its rules hold here: indices count from 0, and its
!> [a][b][c] is (c, b, a). Leave out an optional argument where C passes NULL. Handles are of type(c_ptr).
module potentia
  use, intrinsic :: iso_c_binding
  implicit none
  private :: c_strings, from_c

  integer(c_int), parameter :: potentia_ok = 0, potentia_bad_input = 1, potentia_out_of_memory = 2, potentia_failure = 3
  integer(c_int), parameter :: potentia_not_converged = 4, potentia_step_too_short = 5
  integer(c_int), parameter :: potentia_float = 0, potentia_double = 1, potentia_complex_float = 2, &
                               potentia_complex_double = 3
  integer(c_int), parameter :: potentia_style_detect = 0, potentia_style_eam = 1, potentia_style_eam_alloy = 2, &
                               potentia_style_eam_fs = 3, potentia_style_adp = 4
  integer(c_int), parameter :: potentia_listing_full = 0, potentia_listing_half = 1, &
                               potentia_listing_half_newton_off = 2
  integer(c_int), parameter :: potentia_precision_double = 0, potentia_precision_reduced = 1
  integer(c_int), parameter :: potentia_cell_fixed = 0, potentia_cell_iso = 1, potentia_cell_aniso = 2, &
                               potentia_cell_full = 3
  integer(c_int), parameter :: potentia_md_memory_size = 8
  integer(c_int), parameter :: potentia_method_direct = 0, potentia_method_fmm = 1
  integer(c_int), parameter :: potentia_kernel_plummer = 0, potentia_kernel_spline = 1
  integer(c_int), parameter :: potentia_integrator_hermite = 0, potentia_integrator_leapfrog = 1
  integer(c_int), parameter :: potentia_external_point_mass = 0, potentia_external_plummer = 1, &
                               potentia_external_hernquist = 2, potentia_external_nfw = 3, &
                               potentia_external_miyamoto_nagai = 4, potentia_external_logarithmic = 5
  integer(c_int), parameter :: potentia_quadrature_sirius = 0, potentia_quadrature_qe = 1
  integer(c_int), parameter :: potentia_half_sphere = 1, potentia_spinors = 2
  integer(c_int), parameter :: potentia_matrices_real = 0, potentia_matrices_complex = 1, &
                               potentia_matrices_spin_blocks = 2
  integer(c_int), parameter :: potentia_local_potential = 0, potentia_core_density = 1, potentia_atomic_density = 2

  abstract interface
    !> Where an open axis ends, both arrays of that side are absent.
    integer(c_int) function potentia_exchange(context, axis, count, to_lower, to_upper, from_lower, from_upper) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int), value :: axis
      integer(c_int64_t), value :: count
      real(c_double), intent(in), optional :: to_lower(count), to_upper(count)
      real(c_double), intent(out), optional :: from_lower(count), from_upper(count)
    end function
    integer(c_int) function potentia_go_on(context, time) bind(c)
      import
      type(c_ptr), value :: context
      real(c_double), value :: time
    end function
    integer(c_int) function potentia_sum(context, count, values) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: count
      real(c_double), intent(inout) :: values(count)
    end function
  end interface

  interface
    integer(c_int) function potentia_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function

    !> shape, storage, begin and the columns of grid_vectors are in C's order: the slowest axis comes first.
    integer(c_int) function potentia_add_linear_field(type, bands, shape, storage, out, psi, strength, grid_vectors, &
                                                      begin, origin) bind(c)
      import
      integer(c_int), value :: type
      integer(c_int64_t), value :: bands
      integer(c_int64_t), intent(in) :: shape(3)
      integer(c_int64_t), intent(in), optional :: storage(3), begin(3)
      type(*), intent(inout) :: out(*)
      type(*), intent(in) :: psi(*)
      real(c_double), intent(in) :: strength(3), grid_vectors(3, 3)
      real(c_double), intent(in), optional :: origin(3)
    end function

    !> Here too every triple is in C's order: the slowest axis comes first.
    integer(c_int) function potentia_hamiltonian_create(hamiltonian, shape, grid_vectors, periodic, radius, &
                                                        directions, steps, weights) bind(c)
      import
      type(c_ptr), intent(out) :: hamiltonian
      integer(c_int64_t), intent(in) :: shape(3)
      real(c_double), intent(in) :: grid_vectors(3, 3)
      integer(c_int), intent(in), optional :: periodic(3), steps(3, *)
      integer(c_int), value :: radius, directions
      real(c_double), intent(in), optional :: weights(*)
    end function
    !> exchange and sum are c_funloc of functions with the interfaces potentia_exchange and potentia_sum.
    integer(c_int) function potentia_hamiltonian_create_on_domain(hamiltonian, shape, grid_vectors, periodic, radius, &
                                                                  directions, steps, weights, begin, own_shape, &
                                                                  exchange, sum, context) bind(c)
      import
      type(c_ptr), intent(out) :: hamiltonian
      integer(c_int64_t), intent(in) :: shape(3)
      real(c_double), intent(in) :: grid_vectors(3, 3)
      integer(c_int), intent(in), optional :: periodic(3), steps(3, *)
      integer(c_int), value :: radius, directions
      real(c_double), intent(in), optional :: weights(*)
      integer(c_int64_t), intent(in) :: begin(3), own_shape(3)
      type(c_funptr), value :: exchange, sum
      type(c_ptr), value :: context
    end function
    integer(c_int) function potentia_hamiltonian_set_k_point(hamiltonian, k) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      real(c_double), intent(in) :: k(3)
    end function
    integer(c_int) function potentia_hamiltonian_set_kinetic_factor(hamiltonian, factor) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      real(c_double), value :: factor
    end function
    integer(c_int) function potentia_hamiltonian_set_potential(hamiltonian, type, potential) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      integer(c_int), value :: type
      type(*), intent(in), optional :: potential(*)
    end function
    integer(c_int) function potentia_hamiltonian_set_field(hamiltonian, strength, origin) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      real(c_double), intent(in) :: strength(3)
      real(c_double), intent(in), optional :: origin(3)
    end function
    integer(c_int) function potentia_hamiltonian_set_projectors(hamiltonian, atoms, projectors, counts, points, &
                                                                values) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      integer(c_int64_t), value :: atoms
      integer(c_int), intent(in) :: projectors(*), points(3, *)
      integer(c_int64_t), intent(in) :: counts(*)
      real(c_double), intent(in) :: values(*)
    end function
    integer(c_int) function potentia_hamiltonian_set_matrices(hamiltonian, dh, d_overlap) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      real(c_double), intent(in) :: dh(*), d_overlap(*)
    end function
    integer(c_int) function potentia_hamiltonian_apply_h(hamiltonian, type, bands, psi, out) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      integer(c_int), value :: type
      integer(c_int64_t), value :: bands
      type(*), intent(in) :: psi(*)
      type(*), intent(inout) :: out(*)
    end function
    integer(c_int) function potentia_hamiltonian_apply_s(hamiltonian, type, bands, psi, out) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      integer(c_int), value :: type
      integer(c_int64_t), value :: bands
      type(*), intent(in) :: psi(*)
      type(*), intent(inout) :: out(*)
    end function
    integer(c_int) function potentia_hamiltonian_apply(hamiltonian, t, bands, psi, out) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      real(c_double), value :: t
      integer(c_int64_t), value :: bands
      complex(c_double_complex), intent(in) :: psi(*)
      complex(c_double_complex), intent(out) :: out(*)
    end function
    integer(c_int) function potentia_hamiltonian_solve(hamiltonian, t, bands, x, b, tolerance, max_iterations, eps, &
                                                       iterations) bind(c)
      import
      type(c_ptr), value :: hamiltonian
      real(c_double), value :: t, tolerance, eps
      integer(c_int64_t), value :: bands
      complex(c_double_complex), intent(inout) :: x(*)
      complex(c_double_complex), intent(in) :: b(*)
      integer(c_int), value :: max_iterations
      integer(c_int), intent(out), optional :: iterations
    end function

    integer(c_int) function potentia_grid_create(grid, points, x) bind(c)
      import
      type(c_ptr), intent(out) :: grid
      integer(c_int64_t), value :: points
      real(c_double), intent(in) :: x(*)
    end function
    integer(c_int) function potentia_grid_spline(grid, functions, values, coefficients) bind(c)
      import
      type(c_ptr), value :: grid
      integer(c_int64_t), value :: functions
      real(c_double), intent(in) :: values(*)
      real(c_double), intent(out) :: coefficients(*)
    end function
    integer(c_int) function potentia_grid_evaluate(grid, functions, coefficients, count, r, derivative, out) bind(c)
      import
      type(c_ptr), value :: grid
      integer(c_int64_t), value :: functions, count
      integer(c_int), value :: derivative
      real(c_double), intent(in) :: coefficients(*), r(*)
      real(c_double), intent(out) :: out(*)
    end function
    integer(c_int) function potentia_products_create(plan, grid, power, count, pairs) bind(c)
      import
      type(c_ptr), intent(out) :: plan
      type(c_ptr), value :: grid
      integer(c_int), value :: power
      integer(c_int64_t), value :: count
      integer(c_int), intent(in), optional :: pairs(2, *)
    end function
    integer(c_int) function potentia_products_compute(plan, f_count, f, g_count, g, result) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: f_count, g_count
      real(c_double), intent(in) :: f(*), g(*)
      real(c_double), intent(out) :: result(*)
    end function
    integer(c_int) function potentia_integrals_create(plan, grid, power, count, triples) bind(c)
      import
      type(c_ptr), intent(out) :: plan
      type(c_ptr), value :: grid
      integer(c_int), value :: power
      integer(c_int64_t), value :: count
      integer(c_int), intent(in) :: triples(3, *)
    end function
    integer(c_int) function potentia_integrals_compute(plan, atoms, u_count, u, v_count, v, result) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: atoms, u_count, v_count
      real(c_double), intent(in) :: u(*), v(*)
      real(c_double), intent(out) :: result(*)
    end function

    integer(c_int) function potentia_gk_sphere(cell, k, cutoff, capacity, miller, count) bind(c)
      import
      real(c_double), intent(in) :: cell(3, 3), k(3)
      real(c_double), value :: cutoff
      integer(c_int64_t), value :: capacity
      integer(c_int), intent(out), optional :: miller(3, *)
      integer(c_int64_t), intent(out) :: count
    end function
    integer(c_int) function potentia_projectors_set_k_point(projectors, k, size, miller) bind(c)
      import
      type(c_ptr), value :: projectors
      real(c_double), intent(in) :: k(3)
      integer(c_int64_t), value :: size
      integer(c_int), intent(in) :: miller(3, *)
    end function
    integer(c_int) function potentia_projectors_shape(projectors, rows, width) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int64_t), intent(out), optional :: rows, width
    end function
    integer(c_int) function potentia_projectors_matrices(projectors, d, q) bind(c)
      import
      type(c_ptr), value :: projectors
      real(c_double), intent(out), optional :: d(*), q(*)
    end function
    integer(c_int) function potentia_projectors_values(projectors, beta) bind(c)
      import
      type(c_ptr), value :: projectors
      complex(c_double_complex), intent(inout) :: beta(*)
    end function
    integer(c_int) function potentia_projectors_project(projectors, bands, psi, beta_psi) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int64_t), value :: bands
      complex(c_double_complex), intent(in) :: psi(*)
      complex(c_double_complex), intent(out) :: beta_psi(*)
    end function
    integer(c_int) function potentia_pseudo_create(pseudo, points, r, rab, count, l, j, cutoff_points, r_beta, d, q) &
      bind(c)
      import
      type(c_ptr), intent(out) :: pseudo
      integer(c_int64_t), value :: points
      integer(c_int), value :: count
      integer(c_int), intent(in) :: l(*)
      integer(c_int), intent(in), optional :: cutoff_points(*)
      real(c_double), intent(in) :: r(*), r_beta(*), d(*)
      real(c_double), intent(in), optional :: rab(*), j(*), q(*)
    end function
    integer(c_int) function potentia_pseudo_set_charges(pseudo, projector_points, ls, r2_q) bind(c)
      import
      type(c_ptr), value :: pseudo
      integer(c_int64_t), value :: projector_points
      integer(c_int), value :: ls
      real(c_double), intent(in) :: r2_q(*)
    end function
    integer(c_int) function potentia_pseudo_set_local(pseudo, valence, potential, core_density, atomic_density) bind(c)
      import
      type(c_ptr), value :: pseudo
      real(c_double), value :: valence
      real(c_double), intent(in), optional :: potential(*), core_density(*), atomic_density(*)
    end function
    integer(c_int) function potentia_pseudo_valence(pseudo, valence) bind(c)
      import
      type(c_ptr), value :: pseudo
      real(c_double), intent(out) :: valence
    end function
    integer(c_int) function potentia_species_create(species, count, pseudos, cutoff, quadrature) bind(c)
      import
      type(c_ptr), intent(out) :: species
      integer(c_int), value :: count, quadrature
      type(c_ptr), intent(in) :: pseudos(*)
      real(c_double), value :: cutoff
    end function
    integer(c_int) function potentia_projectors_create_with(projectors, species, cell, atoms, types, positions, k, &
                                                            size, miller, flags, workspace_bytes) bind(c)
      import
      type(c_ptr), intent(out) :: projectors
      type(c_ptr), value :: species
      integer(c_int64_t), value :: atoms, size, workspace_bytes
      integer(c_int), intent(in) :: types(*), miller(3, *)
      integer(c_int), value :: flags
      real(c_double), intent(in) :: cell(3, 3), positions(3, *), k(3)
    end function
    integer(c_int) function potentia_projectors_set_positions(projectors, positions) bind(c)
      import
      type(c_ptr), value :: projectors
      real(c_double), intent(in) :: positions(3, *)
    end function
    integer(c_int) function potentia_projectors_set_leading_dimension(projectors, leading) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int64_t), value :: leading
    end function
    integer(c_int) function potentia_projectors_row_labels(projectors, labels) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int), intent(out) :: labels(4, *)
    end function
    !> d and q are real or complex, as `form` says. Fortran's d(j, i, atom) is the element in row i and column j.
    integer(c_int) function potentia_projectors_apply_h_and_s(projectors, bands, psi, form, d, q, h_psi, s_psi) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int64_t), value :: bands
      complex(c_double_complex), intent(in) :: psi(*)
      integer(c_int), value :: form
      type(*), intent(in), optional :: d(*), q(*)
      complex(c_double_complex), intent(inout), optional :: h_psi(*), s_psi(*)
    end function
    integer(c_int) function potentia_projectors_forces_with(projectors, bands, psi, occupations, eigenvalues, form, &
                                                            d, q, forces, stress) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int64_t), value :: bands
      complex(c_double_complex), intent(in) :: psi(*)
      real(c_double), intent(in) :: occupations(*)
      real(c_double), intent(in), optional :: eigenvalues(*)
      integer(c_int), value :: form
      type(*), intent(in), optional :: d(*), q(*)
      real(c_double), intent(out), optional :: forces(3, *), stress(3, 3)
    end function
    integer(c_int) function potentia_projectors_spin_blocks(projectors, components, d, blocks) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int), value :: components
      real(c_double), intent(in) :: d(*)
      complex(c_double_complex), intent(out) :: blocks(*)
    end function
    integer(c_int) function potentia_projectors_density_matrix(projectors, bands, psi, occupations, rho) bind(c)
      import
      type(c_ptr), value :: projectors
      integer(c_int64_t), value :: bands
      complex(c_double_complex), intent(in) :: psi(*)
      real(c_double), intent(in) :: occupations(*)
      real(c_double), intent(inout) :: rho(*)
    end function

    integer(c_int) function potentia_augmentation_create(augmentation, species, cell, atoms, types, positions, size, &
                                                         miller, flags, workspace_bytes) bind(c)
      import
      type(c_ptr), intent(out) :: augmentation
      type(c_ptr), value :: species
      integer(c_int64_t), value :: atoms, size, workspace_bytes
      integer(c_int), intent(in) :: types(*), miller(3, *)
      integer(c_int), value :: flags
      real(c_double), intent(in) :: cell(3, 3), positions(3, *)
    end function
    integer(c_int) function potentia_augmentation_set_positions(augmentation, positions) bind(c)
      import
      type(c_ptr), value :: augmentation
      real(c_double), intent(in) :: positions(3, *)
    end function
    integer(c_int) function potentia_augmentation_density(augmentation, spins, rho, density) bind(c)
      import
      type(c_ptr), value :: augmentation
      integer(c_int), value :: spins
      real(c_double), intent(in) :: rho(*)
      complex(c_double_complex), intent(out) :: density(*)
    end function
    integer(c_int) function potentia_augmentation_d_matrices(augmentation, spins, potential, d) bind(c)
      import
      type(c_ptr), value :: augmentation
      integer(c_int), value :: spins
      complex(c_double_complex), intent(in) :: potential(*)
      real(c_double), intent(out) :: d(*)
    end function
    integer(c_int) function potentia_augmentation_q_matrices(augmentation, q) bind(c)
      import
      type(c_ptr), value :: augmentation
      real(c_double), intent(out) :: q(*)
    end function
    integer(c_int) function potentia_augmentation_forces(augmentation, spins, rho, potential, forces, stress) bind(c)
      import
      type(c_ptr), value :: augmentation
      integer(c_int), value :: spins
      real(c_double), intent(in) :: rho(*)
      complex(c_double_complex), intent(in) :: potential(*)
      real(c_double), intent(out), optional :: forces(3, *), stress(3, 3)
    end function
    integer(c_int) function potentia_fields_create(fields, species, cell, atoms, types, positions, size, miller, &
                                                   flags) bind(c)
      import
      type(c_ptr), intent(out) :: fields
      type(c_ptr), value :: species
      integer(c_int64_t), value :: atoms, size
      integer(c_int), intent(in) :: types(*), miller(3, *)
      integer(c_int), value :: flags
      real(c_double), intent(in) :: cell(3, 3), positions(3, *)
    end function
    integer(c_int) function potentia_fields_set_positions(fields, positions) bind(c)
      import
      type(c_ptr), value :: fields
      real(c_double), intent(in) :: positions(3, *)
    end function
    integer(c_int) function potentia_fields_values(fields, field, values) bind(c)
      import
      type(c_ptr), value :: fields
      integer(c_int), value :: field
      complex(c_double_complex), intent(out) :: values(*)
    end function
    integer(c_int) function potentia_fields_forces(fields, field, partner, forces, stress) bind(c)
      import
      type(c_ptr), value :: fields
      integer(c_int), value :: field
      complex(c_double_complex), intent(in) :: partner(*)
      real(c_double), intent(out), optional :: forces(3, *), stress(3, 3)
    end function

    integer(c_int) function potentia_eam_set_zbl(eam, inner, outer) bind(c)
      import
      type(c_ptr), value :: eam
      real(c_double), value :: inner, outer
    end function
    integer(c_int) function potentia_eam_cutoff(eam, cutoff) bind(c)
      import
      type(c_ptr), value :: eam
      real(c_double), intent(out) :: cutoff
    end function
    integer(c_int) function potentia_eam_exchange_width(eam, width) bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int), intent(out) :: width
    end function
    integer(c_int) function potentia_eam_set_listing(eam, listing) bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int), value :: listing
    end function
    !> offsets and indices must be whole arrays with the target attribute, since they are read until the forces are done.
    integer(c_int) function potentia_eam_densities(eam, atoms, owned, positions, types, cell, periodic, offsets, &
                                                   indices) bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int64_t), value :: atoms, owned
      real(c_double), intent(in) :: positions(3, *)
      integer(c_int), intent(in) :: types(*)
      real(c_double), intent(in), optional :: cell(3, 3)
      integer(c_int), intent(in), optional :: periodic(3)
      integer(c_int64_t), intent(in), optional, target :: offsets(*)
      integer(c_int), intent(in), optional, target :: indices(*)
    end function
    integer(c_int) function potentia_eam_pack_densities(eam, count, indices, buffer) bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int64_t), value :: count
      integer(c_int), intent(in) :: indices(*)
      real(c_double), intent(out) :: buffer(*)
    end function
    integer(c_int) function potentia_eam_add_densities(eam, count, indices, buffer) bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int64_t), value :: count
      integer(c_int), intent(in) :: indices(*)
      real(c_double), intent(in) :: buffer(*)
    end function
    integer(c_int) function potentia_eam_pack(eam, count, indices, buffer) bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int64_t), value :: count
      integer(c_int), intent(in) :: indices(*)
      real(c_double), intent(out) :: buffer(*)
    end function
    integer(c_int) function potentia_eam_unpack(eam, count, indices, buffer) bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int64_t), value :: count
      integer(c_int), intent(in) :: indices(*)
      real(c_double), intent(in) :: buffer(*)
    end function
    integer(c_int) function potentia_eam_forces(eam, add, forces, energies, virials, energy, virial, atom_past_table) &
      bind(c)
      import
      type(c_ptr), value :: eam
      integer(c_int), value :: add
      real(c_double), intent(inout), optional :: forces(3, *), energies(*), virials(6, *)
      real(c_double), intent(out), optional :: energy, virial(6)
      integer(c_int64_t), intent(out), optional :: atom_past_table
    end function

    integer(c_int) function potentia_meam_reach(meam, reach) bind(c)
      import
      type(c_ptr), value :: meam
      real(c_double), intent(out) :: reach
    end function
    integer(c_int) function potentia_meam_compute(meam, atoms, owned, positions, types, cell, periodic, offsets, &
                                                  indices, add, forces, energies, virials, energy, virial) bind(c)
      import
      type(c_ptr), value :: meam
      integer(c_int64_t), value :: atoms, owned
      real(c_double), intent(in) :: positions(3, *)
      integer(c_int), intent(in) :: types(*)
      real(c_double), intent(in), optional :: cell(3, 3)
      integer(c_int), intent(in), optional :: periodic(3), indices(*)
      integer(c_int64_t), intent(in), optional :: offsets(*)
      integer(c_int), value :: add
      real(c_double), intent(inout), optional :: forces(3, *), energies(*), virials(6, *)
      real(c_double), intent(out), optional :: energy, virial(6)
    end function

    integer(c_int) function potentia_md_create(md, potential, dt, seed, zero_momentum) bind(c)
      import
      type(c_ptr), intent(out) :: md
      type(c_ptr), value :: potential
      real(c_double), value :: dt
      integer(c_int64_t), value :: seed
      integer(c_int), value :: zero_momentum
    end function
    integer(c_int) function potentia_md_set_dt(md, dt) bind(c)
      import
      type(c_ptr), value :: md
      real(c_double), value :: dt
    end function
    integer(c_int) function potentia_md_set_thermostat(md, temperature, damping, ramp_temperature, ramp_steps) bind(c)
      import
      type(c_ptr), value :: md
      real(c_double), value :: temperature, damping, ramp_temperature
      integer(c_int64_t), value :: ramp_steps
    end function
    integer(c_int) function potentia_md_remove_thermostat(md) bind(c)
      import
      type(c_ptr), value :: md
    end function
    integer(c_int) function potentia_md_set_barostat(md, freedom, pressure, held, damping) bind(c)
      import
      type(c_ptr), value :: md
      integer(c_int), value :: freedom
      real(c_double), intent(in), optional :: pressure(3)
      integer(c_int), intent(in), optional :: held(3)
      real(c_double), value :: damping
    end function
    integer(c_int) function potentia_md_remove_barostat(md) bind(c)
      import
      type(c_ptr), value :: md
    end function
    integer(c_int) function potentia_md_start(md, atoms, types, positions, velocities, temperature, masses, fixed, &
                                              cell, periodic, memory) bind(c)
      import
      type(c_ptr), value :: md
      integer(c_int64_t), value :: atoms
      integer(c_int), intent(in) :: types(*)
      real(c_double), intent(in) :: positions(3, *)
      real(c_double), intent(in), optional :: velocities(3, *), masses(*), cell(3, 3)
      real(c_double), value :: temperature
      integer(c_int), intent(in), optional :: fixed(3, *), periodic(3)
      real(c_double), intent(in), optional :: memory(potentia_md_memory_size)
    end function
    integer(c_int) function potentia_md_advance(md, steps) bind(c)
      import
      type(c_ptr), value :: md
      integer(c_int64_t), value :: steps
    end function
    integer(c_int) function potentia_md_set_cell(md, cell) bind(c)
      import
      type(c_ptr), value :: md
      real(c_double), intent(in) :: cell(3, 3)
    end function
    integer(c_int) function potentia_md_set_atoms(md, types, positions, velocities) bind(c)
      import
      type(c_ptr), value :: md
      integer(c_int), intent(in), optional :: types(*)
      real(c_double), intent(in), optional :: positions(3, *), velocities(3, *)
    end function
    integer(c_int) function potentia_md_thermo(md, step, time, pe, ke, temperature, pressure, volume, stress) bind(c)
      import
      type(c_ptr), value :: md
      integer(c_int64_t), intent(out), optional :: step
      real(c_double), intent(out), optional :: time, pe, ke, temperature, pressure, volume, stress(6)
    end function
    integer(c_int) function potentia_md_state(md, positions, velocities, cell) bind(c)
      import
      type(c_ptr), value :: md
      real(c_double), intent(out), optional :: positions(3, *), velocities(3, *), cell(3, 3)
    end function
    integer(c_int) function potentia_md_memory(md, memory) bind(c)
      import
      type(c_ptr), value :: md
      real(c_double), intent(out) :: memory(potentia_md_memory_size)
    end function
    integer(c_int) function potentia_md_results(md, forces, energies, virials) bind(c)
      import
      type(c_ptr), value :: md
      real(c_double), intent(out), optional :: forces(3, *), energies(*), virials(6, *)
    end function
    integer(c_int) function potentia_md_status(md, list_builds, atom_past_table) bind(c)
      import
      type(c_ptr), value :: md
      integer(c_int64_t), intent(out), optional :: list_builds, atom_past_table
    end function

    integer(c_int) function potentia_relax_create(relax, potential, fmax, freedom, pressure, held) bind(c)
      import
      type(c_ptr), intent(out) :: relax
      type(c_ptr), value :: potential
      real(c_double), value :: fmax
      integer(c_int), value :: freedom
      real(c_double), intent(in), optional :: pressure(3)
      integer(c_int), intent(in), optional :: held(3)
    end function
    integer(c_int) function potentia_relax_start(relax, atoms, types, positions, fixed, cell, periodic) bind(c)
      import
      type(c_ptr), value :: relax
      integer(c_int64_t), value :: atoms
      integer(c_int), intent(in) :: types(*)
      real(c_double), intent(in) :: positions(3, *)
      integer(c_int), intent(in), optional :: fixed(3, *), periodic(3)
      real(c_double), intent(in), optional :: cell(3, 3)
    end function
    integer(c_int) function potentia_relax_converge(relax, most_steps) bind(c)
      import
      type(c_ptr), value :: relax
      integer(c_int64_t), value :: most_steps
    end function
    integer(c_int) function potentia_relax_report(relax, converged, stalled, steps, energy, fmax, cell_fmax, &
                                                  stress) bind(c)
      import
      type(c_ptr), value :: relax
      integer(c_int), intent(out), optional :: converged, stalled
      integer(c_int64_t), intent(out), optional :: steps
      real(c_double), intent(out), optional :: energy, fmax, cell_fmax, stress(6)
    end function
    integer(c_int) function potentia_relax_state(relax, positions, cell) bind(c)
      import
      type(c_ptr), value :: relax
      real(c_double), intent(out), optional :: positions(3, *), cell(3, 3)
    end function
    integer(c_int) function potentia_relax_results(relax, forces, energies, virials) bind(c)
      import
      type(c_ptr), value :: relax
      real(c_double), intent(out), optional :: forces(3, *), energies(*), virials(6, *)
    end function
    integer(c_int) function potentia_relax_status(relax, list_builds, atom_past_table) bind(c)
      import
      type(c_ptr), value :: relax
      integer(c_int64_t), intent(out), optional :: list_builds, atom_past_table
    end function

    integer(c_int) function potentia_gravity_create(gravity, g, softening, precision) bind(c)
      import
      type(c_ptr), intent(out) :: gravity
      real(c_double), value :: g, softening
      integer(c_int), value :: precision
    end function
    integer(c_int) function potentia_gravity_energy(gravity, n, mass, position, energy) bind(c)
      import
      type(c_ptr), value :: gravity
      integer(c_int64_t), value :: n
      real(c_double), intent(in) :: mass(*), position(3, *)
      real(c_double), intent(out) :: energy
    end function
    integer(c_int) function potentia_gravity_field(gravity, n, mass, position, velocity, count, targets, potential, &
                                                   acceleration, jerk) bind(c)
      import
      type(c_ptr), value :: gravity
      integer(c_int64_t), value :: n, count
      real(c_double), intent(in) :: mass(*), position(3, *)
      real(c_double), intent(in), optional :: velocity(3, *)
      integer(c_int), intent(in), optional :: targets(*)
      real(c_double), intent(out), optional :: potential(*), acceleration(3, *), jerk(3, *)
    end function

    integer(c_int) function potentia_sources_create(sources, g, softening, kernel, precision, method, tolerance) bind(c)
      import
      type(c_ptr), intent(out) :: sources
      real(c_double), value :: g, softening, tolerance
      integer(c_int), value :: kernel, precision, method
    end function
    integer(c_int) function potentia_sources_prepare(sources, n, mass, position, velocity, softening) bind(c)
      import
      type(c_ptr), value :: sources
      integer(c_int64_t), value :: n
      real(c_double), intent(in) :: mass(*), position(3, *)
      real(c_double), intent(in), optional :: velocity(3, *), softening(*)
    end function
    integer(c_int) function potentia_sources_field(sources, count, targets, potential, acceleration, jerk, energy) &
      bind(c)
      import
      type(c_ptr), value :: sources
      integer(c_int64_t), value :: count
      integer(c_int), intent(in), optional :: targets(*)
      real(c_double), intent(out), optional :: potential(*), acceleration(3, *), jerk(3, *), energy
    end function
    integer(c_int) function potentia_sources_field_at(sources, count, position, velocity, softening, potential, &
                                                      acceleration, jerk) bind(c)
      import
      type(c_ptr), value :: sources
      integer(c_int64_t), value :: count
      real(c_double), intent(in) :: position(3, *)
      real(c_double), intent(in), optional :: velocity(3, *), softening(*)
      real(c_double), intent(out), optional :: potential(*), acceleration(3, *), jerk(3, *)
    end function
    integer(c_int) function potentia_sources_regular_field(sources, count, position, velocity, radius2, step, by_mass, &
                                                           potential, acceleration, jerk, width, lists) bind(c)
      import
      type(c_ptr), value :: sources
      integer(c_int64_t), value :: count, width
      real(c_double), intent(in) :: position(3, *), velocity(3, *), radius2(*), step(*)
      integer(c_int), value :: by_mass
      real(c_double), intent(out), optional :: potential(*), acceleration(3, *), jerk(3, *)
      integer(c_int), intent(inout) :: lists(width, *)
    end function
    integer(c_int) function potentia_sources_status(sources, method, coincident_pairs) bind(c)
      import
      type(c_ptr), value :: sources
      integer(c_int), intent(out), optional :: method
      integer(c_int64_t), intent(out), optional :: coincident_pairs
    end function
    integer(c_int) function potentia_nbody_create(nbody, g, softening, kernel, precision, method, tolerance, &
                                                  integrator, eta, dt, min_dt) bind(c)
      import
      type(c_ptr), intent(out) :: nbody
      real(c_double), value :: g, softening, tolerance, eta, dt, min_dt
      integer(c_int), value :: kernel, precision, method, integrator
    end function
    integer(c_int) function potentia_nbody_add_external(nbody, model, parameters, centre) bind(c)
      import
      type(c_ptr), value :: nbody
      integer(c_int), value :: model
      real(c_double), intent(in) :: parameters(*)
      real(c_double), intent(in), optional :: centre(3)
    end function
    integer(c_int) function potentia_nbody_start(nbody, n, mass, position, velocity, softening, time, memory_size, &
                                                 memory) bind(c)
      import
      type(c_ptr), value :: nbody
      integer(c_int64_t), value :: n, memory_size
      real(c_double), intent(in) :: mass(*), position(3, *), velocity(3, *)
      real(c_double), intent(in), optional :: softening(*), memory(*)
      real(c_double), value :: time
    end function
    integer(c_int) function potentia_nbody_advance_to(nbody, time, go_on, context) bind(c)
      import
      type(c_ptr), value :: nbody, context
      real(c_double), value :: time
      type(c_funptr), value :: go_on
    end function
    integer(c_int) function potentia_nbody_state(nbody, position, velocity) bind(c)
      import
      type(c_ptr), value :: nbody
      real(c_double), intent(out) :: position(3, *), velocity(3, *)
    end function
    integer(c_int) function potentia_nbody_memory(nbody, room, memory, size) bind(c)
      import
      type(c_ptr), value :: nbody
      integer(c_int64_t), value :: room
      real(c_double), intent(out), optional :: memory(*)
      integer(c_int64_t), intent(out), optional :: size
    end function
    integer(c_int) function potentia_nbody_totals(nbody, energy, parts, momentum, angular_momentum) bind(c)
      import
      type(c_ptr), value :: nbody
      real(c_double), intent(out), optional :: energy, parts(3), momentum(3), angular_momentum(3)
    end function
    integer(c_int) function potentia_nbody_status(nbody, time, blocks, particle_steps, is_continued) bind(c)
      import
      type(c_ptr), value :: nbody
      real(c_double), intent(out), optional :: time
      integer(c_int64_t), intent(out), optional :: blocks, particle_steps
      integer(c_int), intent(out), optional :: is_continued
    end function
    integer(c_int) function potentia_nbody_close_pair(nbody, pair, distance) bind(c)
      import
      type(c_ptr), value :: nbody
      integer(c_int64_t), intent(out), optional :: pair(2)
      real(c_double), intent(out), optional :: distance
    end function
  end interface

contains

  function potentia_message() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function c_message() bind(c, name="potentia_message")
        import
      end function
    end interface
    text = from_c(c_message())
  end function

  function potentia_version() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function c_version() bind(c, name="potentia_version")
        import
      end function
    end interface
    text = from_c(c_version())
  end function

  function potentia_backend() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function c_backend() bind(c, name="potentia_backend")
        import
      end function
    end interface
    text = from_c(c_backend())
  end function

  !> Trailing blanks are dropped, here and in the next three.
  integer(c_int) function potentia_eam_read(eam, paths, style, elements, precision, skin) result(status)
    type(c_ptr), intent(out) :: eam
    character(*), intent(in) :: paths(:), elements(:)
    integer(c_int), intent(in) :: style, precision
    real(c_double), intent(in) :: skin
    character(kind=c_char), target :: files(len(paths) + 1, size(paths)), names(len(elements) + 1, size(elements))
    interface
      integer(c_int) function c_eam_read(eam, files, paths, style, types, elements, precision, skin) &
        bind(c, name="potentia_eam_read")
        import
        type(c_ptr), intent(out) :: eam
        integer(c_int), value :: files, style, types, precision
        type(c_ptr), intent(in) :: paths(*), elements(*)
        real(c_double), value :: skin
      end function
    end interface
    status = c_eam_read(eam, size(paths), c_strings(paths, files), style, size(elements), c_strings(elements, names), &
                        precision, skin)
  end function

  !> A blank name stands for no parameter file.
  integer(c_int) function potentia_meam_read(meam, library, parameters, listed_elements, elements, precision, skin) &
    result(status)
    type(c_ptr), intent(out) :: meam
    character(*), intent(in) :: library, parameters, listed_elements(:), elements(:)
    integer(c_int), intent(in) :: precision
    real(c_double), intent(in) :: skin
    character(kind=c_char), target :: listed(len(listed_elements) + 1, size(listed_elements))
    character(kind=c_char), target :: names(len(elements) + 1, size(elements))
    interface
      integer(c_int) function c_meam_read(meam, library, parameters, listed, listed_elements, types, elements, &
                                          precision, skin) bind(c, name="potentia_meam_read")
        import
        type(c_ptr), intent(out) :: meam
        character(kind=c_char), intent(in) :: library(*), parameters(*)
        integer(c_int), value :: listed, types, precision
        type(c_ptr), intent(in) :: listed_elements(*), elements(*)
        real(c_double), value :: skin
      end function
    end interface
    status = c_meam_read(meam, trim(library)//c_null_char, trim(parameters)//c_null_char, size(listed_elements), &
                         c_strings(listed_elements, listed), size(elements), c_strings(elements, names), precision, skin)
  end function

  integer(c_int) function potentia_pseudo_read(pseudo, path) result(status)
    type(c_ptr), intent(out) :: pseudo
    character(*), intent(in) :: path
    interface
      integer(c_int) function c_pseudo_read(pseudo, path) bind(c, name="potentia_pseudo_read")
        import
        type(c_ptr), intent(out) :: pseudo
        character(kind=c_char), intent(in) :: path(*)
      end function
    end interface
    status = c_pseudo_read(pseudo, trim(path)//c_null_char)
  end function

  function c_strings(strings, room) result(pointers)
    character(*), intent(in) :: strings(:)
    character(kind=c_char), intent(out), target :: room(:, :)
    type(c_ptr) :: pointers(size(strings))
    integer :: i, n
    do i = 1, size(strings)
      n = len_trim(strings(i)) + 1
      room(:n, i) = transfer(trim(strings(i))//c_null_char, c_null_char, n)
      pointers(i) = c_loc(room(1, i))
    end do
  end function

  function from_c(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(pointer, letters, [huge(0)])
    text = ""
    do while (letters(len(text) + 1) /= c_null_char)
      text = text//letters(len(text) + 1)
    end do
  end function

end module
