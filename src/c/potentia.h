/* Potentia for C. The formulas, units and limits are those of the C++ modules.
 *
 * Arrays are row-major without gaps, indices count from 0, and a complex number is two reals. Arrays may be in host or
 * GPU memory, in any mix, except for those marked "host" and those of a fixed size. A call comes after the work on the
 * GPU's default stream, and is complete when it returns. Any thread may call; calls run one at a time.
 *
 * The first call starts Kokkos on the current GPU, unless the program has, and the program's exit ends it. */
#ifndef POTENTIA_H
#define POTENTIA_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every function of type int returns one of these. */
enum {
  POTENTIA_OK = 0,
  POTENTIA_BAD_INPUT = 1,
  POTENTIA_OUT_OF_MEMORY = 2,
  POTENTIA_FAILURE = 3,
  POTENTIA_NOT_CONVERGED = 4,
  POTENTIA_STEP_TOO_SHORT = 5
};

/* One line on this thread's last failure. It lasts until the next. */
const char* potentia_message(void);
const char* potentia_version(void);
/* "Serial", "OpenMP", "Cuda", ... */
const char* potentia_backend(void);

/* Frees a handle of any kind, or does nothing for NULL. Handles that are left are freed when Kokkos ends. */
int potentia_destroy(void* handle);

/* ---- Linear field ---- */

enum { POTENTIA_FLOAT = 0, POTENTIA_DOUBLE = 1, POTENTIA_COMPLEX_FLOAT = 2, POTENTIA_COMPLEX_DOUBLE = 3 };

/* out += (strength . (r - origin)) psi, on the first shape[0] x shape[1] x shape[2] points of arrays
 * [bands][storage[0]][storage[1]][storage[2]]. The point i lies at r = sum over c of (i[c] + begin[c]) grid_vectors[c].
 * NULL stands for no padding in storage, and for zeros in begin and origin. out may be psi. */
int potentia_add_linear_field(int type, int64_t bands, const int64_t shape[3], const int64_t storage[3], void* out,
                              const void* psi, const double strength[3], const double grid_vectors[9],
                              const int64_t begin[3], const double origin[3]);

/* ---- A Hamiltonian on a grid, in hartree atomic units. Bands are [band][x][y][z], on the points of the domain. ----
 */

/* H = -1/2 Laplacian + V + E . (r - origin) + |p> dH <p|, and S = 1 + |p> dO <p|. It starts with the kinetic term. */
typedef struct potentia_hamiltonian potentia_hamiltonian;

/* The point i lies at r = sum over c of i[c] grid_vectors[c]. With NULL for periodic, psi is zero beyond all ends. The
 * stencil's radius is 1 to 6. A code with its own stencil gives steps[directions][3] and weights[directions] (host);
 * with 0 directions Potentia chooses them. */
int potentia_hamiltonian_create(potentia_hamiltonian** hamiltonian, const int64_t shape[3],
                                const double grid_vectors[9], const int periodic[3], int radius, int directions,
                                const int* steps, const double* weights);

/* Both get `count` doubles in each host array, and return 0 for success. They must not call Potentia.
 * The first sends to the two neighbours along an axis and receives from them, across a periodic boundary too. Where an
 * open axis ends, both arrays of that side are NULL. The second replaces each value by its sum over the domains. */
typedef int (*potentia_exchange)(void* context, int axis, int64_t count, const double* to_lower, const double* to_upper,
                                 double* from_lower, double* from_upper);
typedef int (*potentia_sum)(void* context, int64_t count, double* values);
/* For own_shape points from `begin` on. All domains then make the same calls in the same order. */
int potentia_hamiltonian_create_on_domain(potentia_hamiltonian** hamiltonian, const int64_t shape[3],
                                          const double grid_vectors[9], const int periodic[3], int radius,
                                          int directions, const int* steps, const double* weights,
                                          const int64_t begin[3], const int64_t own_shape[3],
                                          potentia_exchange exchange, potentia_sum sum, void* context);

/* One period along axis c multiplies psi by exp(2 pi i k[c]). */
int potentia_hamiltonian_set_k_point(potentia_hamiltonian* hamiltonian, const double k[3]);
/* Makes the kinetic term -factor times the Laplacian. */
int potentia_hamiltonian_set_kinetic_factor(potentia_hamiltonian* hamiltonian, double factor);
/* Copies V[x][y][z]; NULL stands for zero. Here and below the type is POTENTIA_DOUBLE or POTENTIA_COMPLEX_DOUBLE. */
int potentia_hamiltonian_set_potential(potentia_hamiltonian* hamiltonian, int type, const void* potential);
/* origin may be NULL. */
int potentia_hamiltonian_set_field(potentia_hamiltonian* hamiltonian, const double strength[3], const double origin[3]);
/* Atom a has projectors[a] projectors on counts[a] points. The atoms follow each other in points[point][3] and in
 * values[point][projector]. All four are host arrays, and are copied. Points are indices into the whole grid, and
 * continue past a periodic boundary. dH and dO become zero. */
int potentia_hamiltonian_set_projectors(potentia_hamiltonian* hamiltonian, int64_t atoms, const int* projectors,
                                        const int64_t* counts, const int* points, const double* values);
/* Copies the symmetric matrices [atom][width][width], where width is the most projectors that an atom has. */
int potentia_hamiltonian_set_matrices(potentia_hamiltonian* hamiltonian, const double* dh, const double* d_overlap);

/* out = H psi, S psi, and for complex bands (S + i t H) psi. out may be psi. */
int potentia_hamiltonian_apply_h(potentia_hamiltonian* hamiltonian, int type, int64_t bands, const void* psi,
                                 void* out);
int potentia_hamiltonian_apply_s(potentia_hamiltonian* hamiltonian, int type, int64_t bands, const void* psi,
                                 void* out);
int potentia_hamiltonian_apply(potentia_hamiltonian* hamiltonian, double t, int64_t bands, const void* psi, void* out);
/* Solves (S + i t H) x = b for complex bands, from the guess in x, or returns POTENTIA_NOT_CONVERGED. GPAW's options
 * are 1e-8, 1000 and 1e-15. `iterations` gets the most that a band took, and may be NULL. */
int potentia_hamiltonian_solve(potentia_hamiltonian* hamiltonian, double t, int64_t bands, void* x, const void* b,
                               double tolerance, int max_iterations, double eps, int* iterations);

/* ---- Radial integrals. Coefficients are [function][4][point]. ---- */

typedef struct potentia_grid potentia_grid;
typedef struct potentia_products potentia_products;
typedef struct potentia_integrals potentia_integrals;

int potentia_grid_create(potentia_grid** grid, int64_t points, const double* x);
/* The not-a-knot splines through values[function][point]. */
int potentia_grid_spline(potentia_grid* grid, int64_t functions, const double* values, double* coefficients);
/* out[function][i] = derivative 0, 1 or 2 at r[i]. */
int potentia_grid_evaluate(potentia_grid* grid, int64_t functions, const double* coefficients, int64_t count,
                           const double* r, int derivative, double* out);

/* A plan for integrals of f g r^power over pairs[count][2]; with NULL and a count of -1, over all pairs. */
int potentia_products_create(potentia_products** plan, potentia_grid* grid, int power, int64_t count, const int* pairs);
/* Overwrites result[pair], or result[f][g] for all pairs. */
int potentia_products_compute(potentia_products* plan, int64_t f_count, const double* f, int64_t g_count,
                              const double* g, double* result);

/* A plan for <u_i|V_k|u_j> with weight r^power, over triples[count] = (i, k, j). */
int potentia_integrals_create(potentia_integrals** plan, potentia_grid* grid, int power, int64_t count,
                              const int* triples);
/* u and v are [atom][function][4][point]. Overwrites result[atom][triple]. */
int potentia_integrals_compute(potentia_integrals* plan, int64_t atoms, int64_t u_count, const double* u,
                               int64_t v_count, const double* v, double* result);

/* ---- Projectors, in hartree atomic units and complex double. Wave functions are [band][G]. ---- */

/* With Condon and Shortley's Y_lm, the harmonics are R_l0 = Y_l0 and, for m > 0, R_lm = sqrt(2) Re Y_lm and
 * R_l,-m = (-1)^(m+1) sqrt(2) Im Y_lm. */

typedef struct potentia_pseudo potentia_pseudo;
typedef struct potentia_species potentia_species;
typedef struct potentia_projectors potentia_projectors;

/* Counts the Miller indices with |G + k| <= cutoff, and stores them in miller[capacity][3] (host) unless it is NULL. */
int potentia_gk_sphere(const double cell[9], const double k[3], double cutoff, int64_t capacity, int* miller,
                       int64_t* count);

/* One species' pseudopotential, from a UPF file or from host arrays, which are copied. */
int potentia_pseudo_read(potentia_pseudo** pseudo, const char* path);
/* The mesh is r[points], and rab[points] is its derivative by the index. Projector i has the angular momenta l[i] and
 * j[i], and r beta(r) in r_beta[i][points], with the cutoff index cutoff_points[i]. d and q are [count][count], with d
 * in hartree. NULL is allowed for rab with SIRIUS's quadrature, for j without spin-orbit coupling, for cutoff_points,
 * and for q. */
int potentia_pseudo_create(potentia_pseudo** pseudo, int64_t points, const double* r, const double* rab, int count,
                           const int* l, const double* j, const int* cutoff_points, const double* r_beta,
                           const double* d, const double* q);
/* r^2 Q(r) as r2_q[ls][pair][points], for L below ls, where the projectors i <= j are pair j (j + 1) / 2 + i. Quantum
 * ESPRESSO's quadrature takes the first projector_points of these and of the projectors. */
int potentia_pseudo_set_charges(potentia_pseudo* pseudo, int64_t projector_points, int ls, const double* r2_q);
/* On the mesh: the local potential in hartree, the core density, and 4 pi r^2 times the atom's density. Each may be
 * NULL. */
int potentia_pseudo_set_local(potentia_pseudo* pseudo, double valence, const double* potential,
                              const double* core_density, const double* atomic_density);
int potentia_pseudo_valence(potentia_pseudo* pseudo, double* valence);

enum { POTENTIA_QUADRATURE_SIRIUS = 0, POTENTIA_QUADRATURE_QE = 1 };
/* Copies pseudos[count] (host), and tabulates their projectors with that quadrature up to a cutoff on |G + k|. */
int potentia_species_create(potentia_species** species, int count, potentia_pseudo* const* pseudos, double cutoff,
                            int quadrature);

/* Flags, which may be added. A half sphere is at k = 0, and holds only one of each G and -G. With spinors, wave
 * functions are [band][2][G] and projections [band][2][row]; species with spin-orbit coupling need that. */
enum { POTENTIA_HALF_SPHERE = 1, POTENTIA_SPINORS = 2 };
/* Atom a is of the species types[a] (host), at the fractional positions[a][3] (host). k is fractional.
 * If beta fits workspace_bytes, it is kept from call to call. 0 stands for 1 GiB. */
int potentia_projectors_create_with(potentia_projectors** projectors, potentia_species* species, const double cell[9],
                                    int64_t atoms, const int* types, const double* positions, const double k[3],
                                    int64_t size, const int* miller, int flags, int64_t workspace_bytes);
/* Moves the atoms to the fractional positions[atom][3] (host). */
int potentia_projectors_set_positions(potentia_projectors* projectors, const double* positions);
/* From now on, and at every k-point, the G axis of wave functions and of beta has this length, as in evc(npwx, nbnd).
 * The elements past the G-vectors are ignored, and keep their values. 0 stands for the number of G-vectors. */
int potentia_projectors_set_leading_dimension(potentia_projectors* projectors, int64_t leading);
int potentia_projectors_set_k_point(potentia_projectors* projectors, const double k[3], int64_t size,
                                    const int* miller);
/* The rows of beta, and the most of one atom. Matrices are real, [atom][width][width]. */
int potentia_projectors_shape(potentia_projectors* projectors, int64_t* rows, int64_t* width);
/* labels[row][4] (host) gets each row's atom, radial projector, l and m. */
int potentia_projectors_row_labels(potentia_projectors* projectors, int* labels);
/* The species' own D and Q. Either may be NULL. */
int potentia_projectors_matrices(potentia_projectors* projectors, double* d, double* q);
/* Overwrites beta[row][G]. */
int potentia_projectors_values(potentia_projectors* projectors, void* beta);
/* Overwrites beta_psi[band][row]. */
int potentia_projectors_project(potentia_projectors* projectors, int64_t bands, const void* psi, void* beta_psi);

/* The forms of D and Q: real or complex [atom][width][width], or complex [atom][2][2][width][width]. With spinors the
 * first two go through potentia_projectors_spin_blocks. A half sphere takes only the first. */
enum { POTENTIA_MATRICES_REAL = 0, POTENTIA_MATRICES_COMPLEX = 1, POTENTIA_MATRICES_SPIN_BLOCKS = 2 };
/* Adds beta D beta^H psi to h_psi, and from the same projection overwrites s_psi = psi + beta Q beta^H psi. One of the
 * two may be NULL. A NULL d or q stands for the species' own. */
int potentia_projectors_apply_h_and_s(potentia_projectors* projectors, int64_t bands, const void* psi, int form,
                                      const void* d, const void* q, void* h_psi, void* s_psi);
/* forces[atom][3] and the stress of sum over n of occupations[n] <psi_n|beta (D - eigenvalues[n] Q) beta^H|psi_n>.
 * Without eigenvalues Q is left out. d, q, forces and stress may be NULL too. */
int potentia_projectors_forces_with(potentia_projectors* projectors, int64_t bands, const void* psi,
                                    const double* occupations, const double* eigenvalues, int form, const void* d,
                                    const void* q, double* forces, double stress[9]);
/* Overwrites the spin blocks with P (D_0 + D . sigma) P, where P projects each row onto its j.
 * d[components][atom][width][width] has D_0 alone, or D_0, D_x, D_y and D_z. */
int potentia_projectors_spin_blocks(potentia_projectors* projectors, int components, const double* d, void* blocks);
/* Adds Re sum over n of occupations[n] <psi_n|beta_i> <beta_j|psi_n> to rho[atom][width][width]. With spinors rho is
 * [4][atom][width][width]: the charge, and the magnetisation along x, y and z. */
int potentia_projectors_density_matrix(potentia_projectors* projectors, int64_t bands, const void* psi,
                                       const double* occupations, double* rho);

/* ---- Augmentation and atomic fields. Fields are complex [spins][G], and matrices real [spins][atom][width][width],
 * with the projectors' width. The arguments of the create functions are as for the projectors. ---- */

typedef struct potentia_augmentation potentia_augmentation;
typedef struct potentia_fields potentia_fields;

int potentia_augmentation_create(potentia_augmentation** augmentation, potentia_species* species, const double cell[9],
                                 int64_t atoms, const int* types, const double* positions, int64_t size,
                                 const int* miller, int flags, int64_t workspace_bytes);
int potentia_augmentation_set_positions(potentia_augmentation* augmentation, const double* positions);
/* Overwrites the augmentation density of the density matrices. */
int potentia_augmentation_density(potentia_augmentation* augmentation, int spins, const double* rho, void* density);
/* Overwrites d with the screened D. The species' own D is part of each component; of four, only of the first. */
int potentia_augmentation_d_matrices(potentia_augmentation* augmentation, int spins, const void* potential, double* d);
/* Overwrites q[atom][width][width] with Q_ij(G = 0). */
int potentia_augmentation_q_matrices(potentia_augmentation* augmentation, double* q);
/* forces[atom][3] and the stress of the augmentation density in that potential. Either may be NULL. */
int potentia_augmentation_forces(potentia_augmentation* augmentation, int spins, const double* rho,
                                 const void* potential, double* forces, double stress[9]);

enum { POTENTIA_LOCAL_POTENTIAL = 0, POTENTIA_CORE_DENSITY = 1, POTENTIA_ATOMIC_DENSITY = 2 };

int potentia_fields_create(potentia_fields** fields, potentia_species* species, const double cell[9], int64_t atoms,
                           const int* types, const double* positions, int64_t size, const int* miller, int flags);
int potentia_fields_set_positions(potentia_fields* fields, const double* positions);
/* Overwrites values[G] with one of the three fields. */
int potentia_fields_values(potentia_fields* fields, int field, void* values);
/* forces[atom][3] and the stress of the volume times the sum of conj(partner[G]) times the field. Either may be NULL.
 */
int potentia_fields_forces(potentia_fields* fields, int field, const void* partner, double* forces, double stress[9]);

/* ---- EAM, in angstrom and eV. Virials are xx yy zz xy xz yz, and equal pressure times volume. ---- */

typedef struct potentia_eam potentia_eam;

enum {
  POTENTIA_STYLE_DETECT = 0,
  POTENTIA_STYLE_EAM = 1,
  POTENTIA_STYLE_EAM_ALLOY = 2,
  POTENTIA_STYLE_EAM_FS = 3,
  POTENTIA_STYLE_ADP = 4
};
/* How often a list of your own holds each pair: in the rows of both atoms; once in the whole system; or once among
 * the owned atoms, and with ghosts on both sides. The last two are LAMMPS's half lists with newton on and off. */
enum { POTENTIA_LISTING_FULL = 0, POTENTIA_LISTING_HALF = 1, POTENTIA_LISTING_HALF_NEWTON_OFF = 2 };
/* The second is "mixed" for EAM and MEAM, and "fast" for gravity. */
enum { POTENTIA_PRECISION_DOUBLE = 0, POTENTIA_PRECISION_REDUCED = 1 };

/* elements[type] names each type's element, or is NULL or "" for a type that no atom has. The skin is for Potentia's
 * own neighbour list, which is kept from call to call. */
int potentia_eam_read(potentia_eam** eam, int files, const char* const* paths, int style, int types,
                      const char* const* elements, int precision, double skin);
/* Adds the ZBL repulsion, switched off between the two radii, in place of any earlier one. */
int potentia_eam_set_zbl(potentia_eam* eam, double inner, double outer);
int potentia_eam_cutoff(potentia_eam* eam, double* cutoff);
/* The values that an atom has in the buffers below: 1 for EAM, and 9 for ADP. */
int potentia_eam_exchange_width(potentia_eam* eam, int* width);
/* For the following passes. At first it is POTENTIA_LISTING_FULL. */
int potentia_eam_set_listing(potentia_eam* eam, int listing);

/* The first pass, which sums the densities of the first `owned` of the atoms; the rest are ghosts.
 * With offsets[owned + 1], atom i has the neighbours indices[offsets[i]] ... indices[offsets[i + 1] - 1]; both arrays
 * must stay as they are until the forces are done. With NULL, Potentia makes the list, in the cell whose rows are
 * lattice vectors; a NULL cell is open, and a NULL periodic makes all three axes periodic. */
int potentia_eam_densities(potentia_eam* eam, int64_t atoms, int64_t owned, const double* positions, const int* types,
                           const double cell[9], const int periodic[3], const int64_t* offsets, const int* indices);
/* With POTENTIA_LISTING_HALF, these two first add the densities on ghosts to their owners'. */
int potentia_eam_pack_densities(potentia_eam* eam, int64_t count, const int* indices, double* buffer);
int potentia_eam_add_densities(potentia_eam* eam, int64_t count, const int* indices, const double* buffer);
/* These two carry F', and ADP's moments, from the owners to their ghosts, which all need them before the forces.
 * Each buffer is [count][width]. */
int potentia_eam_pack(potentia_eam* eam, int64_t count, const int* indices, double* buffer);
int potentia_eam_unpack(potentia_eam* eam, int64_t count, const int* indices, const double* buffer);
/* The second pass. Outputs may be NULL. forces[owned][3], energies[owned] and virials[owned][6] are overwritten, or
 * with `add` added to. The totals are always overwritten. atom_past_table gets the first atom whose density was past
 * the embedding table, or -1. With POTENTIA_LISTING_HALF the arrays have rows for the ghosts too, which the caller
 * adds to their owners'. */
int potentia_eam_forces(potentia_eam* eam, int add, double* forces, double* energies, double* virials, double* energy,
                        double virial[6], int64_t* atom_past_table);

/* ---- MEAM, with the units and virials of EAM ---- */

typedef struct potentia_meam potentia_meam;

/* parameters may be NULL or "", for the defaults. listed_elements[listed] is the list between the two files in LAMMPS's
 * pair_coeff: the library's elements in the order in which the parameter file counts them. The rest is as for
 * potentia_eam_read(). */
int potentia_meam_read(potentia_meam** meam, const char* library, const char* parameters, int listed,
                       const char* const* listed_elements, int types, const char* const* elements, int precision,
                       double skin);
/* A list of your own, and your ghosts, must hold all atoms within this distance. It is a little more than rc. */
int potentia_meam_reach(potentia_meam* meam, double* reach);
/* The one pass, with the arguments of potentia_eam_densities() and potentia_eam_forces(). A list of your own must be
 * full. forces[atoms][3], energies[atoms] and virials[atoms][6] have rows for the ghosts too, which the caller adds to
 * their owners'. */
int potentia_meam_compute(potentia_meam* meam, int64_t atoms, int64_t owned, const double* positions, const int* types,
                          const double cell[9], const int periodic[3], const int64_t* offsets, const int* indices,
                          int add, double* forces, double* energies, double* virials, double* energy, double virial[6]);

/* ---- Molecular dynamics, in angstrom, ps, g/mol, eV, K and bar. Outputs may be NULL. ---- */

typedef struct potentia_md potentia_md;

/* The periodic axes stay as they are, change by one factor, change by a factor each, or also shear. */
enum { POTENTIA_CELL_FIXED = 0, POTENTIA_CELL_ISO = 1, POTENTIA_CELL_ANISO = 2, POTENTIA_CELL_FULL = 3 };
enum { POTENTIA_MD_MEMORY_SIZE = 8 };

/* It starts without atoms, thermostat or barostat. The potential is a potentia_eam or a potentia_meam, which may be
 * destroyed afterwards. It also gives the types' elements, the precision and the skin, for which 1 is usual. With the
 * starting atoms, the seed chooses the random numbers. zero_momentum holds the centre of mass at rest. */
int potentia_md_create(potentia_md** md, void* potential, double dt, int64_t seed, int zero_momentum);
/* These five steer the run, or set what the next start takes up and checks. After a refusal the run is as it was. */
int potentia_md_set_dt(potentia_md* md, double dt);
/* Langevin's, whose damping time is usually 0.1. Unless ramp_steps is 0, its temperature goes linearly to
 * ramp_temperature over so many steps from now, or from each start, and then stays there. */
int potentia_md_set_thermostat(potentia_md* md, double temperature, double damping, double ramp_temperature,
                               int64_t ramp_steps);
int potentia_md_remove_thermostat(potentia_md* md);
/* It needs the thermostat. The freedom is POTENTIA_CELL_ISO or POTENTIA_CELL_ANISO. Each axis has its pressure, unless
 * `held` keeps its length. NULL stands for zeros in both. The damping time is usually 0.1, and at least five steps. */
int potentia_md_set_barostat(potentia_md* md, int freedom, const double pressure[3], const int held[3], double damping);
int potentia_md_remove_barostat(potentia_md* md);
/* Copies the atoms, in place of any earlier ones. Give velocities[atoms][3] and a temperature of 0; or NULL, for random
 * velocities of exactly that temperature. Without masses[atoms] the potential's hold. fixed[atoms][3] may be NULL, and
 * is not 0 where a coordinate never changes. The cell is as for potentia_eam_densities(). A new run has NULL for the
 * memory. With a stored run's memory, it counts on from that step and time; with its state and options too, it goes on
 * with the same random numbers. After a failure no atoms are left. */
int potentia_md_start(potentia_md* md, int64_t atoms, const int* types, const double* positions,
                      const double* velocities, double temperature, const double* masses, const int* fixed,
                      const double cell[9], const int periodic[3], const double memory[POTENTIA_MD_MEMORY_SIZE]);
/* If the run blows up, the message names the step and the atom, and only a new start goes on. */
int potentia_md_advance(potentia_md* md, int64_t steps);
/* The atoms follow the periodic vectors. */
int potentia_md_set_cell(potentia_md* md, const double cell[9]);
/* Replaces those of the three that are not NULL. It moves fixed atoms too. An atom that changes its type keeps its
 * velocity, and takes the mass of that type's atoms, or else its element's. */
int potentia_md_set_atoms(potentia_md* md, const int* types, const double* positions, const double* velocities);
/* pe and ke are the total potential and kinetic energy. The stress is xx yy zz xy xz yz, and positive under tension. It
 * and the pressure have their kinetic part, and are NaN if the cell has no volume. */
int potentia_md_thermo(potentia_md* md, int64_t* step, double* time, double* pe, double* ke, double* temperature,
                       double* pressure, double* volume, double stress[6]);
/* The atoms are in the start's order, and are not wrapped into the cell. */
int potentia_md_state(potentia_md* md, double* positions, double* velocities, double cell[9]);
/* What the run knows beyond its state. Store it with all its digits. */
int potentia_md_memory(potentia_md* md, double memory[POTENTIA_MD_MEMORY_SIZE]);
/* forces[atoms][3], energies[atoms] and virials[atoms][6]. The last two cost one more evaluation. */
int potentia_md_results(potentia_md* md, double* forces, double* energies, double* virials);
/* Since the start. atom_past_table is as for potentia_eam_forces(). */
int potentia_md_status(potentia_md* md, int64_t* list_builds, int64_t* atom_past_table);

/* ---- Relaxation. Its units, and the arguments that are not described, are those of molecular dynamics. ---- */

typedef struct potentia_relax potentia_relax;

/* fmax is the largest force that may remain, usually 1e-5. POTENTIA_CELL_FIXED takes NULL for the last two. */
int potentia_relax_create(potentia_relax** relax, void* potential, double fmax, int freedom, const double pressure[3],
                          const int held[3]);
int potentia_relax_start(potentia_relax* relax, int64_t atoms, const int* types, const double* positions,
                         const int* fixed, const double cell[9], const int periodic[3]);
/* Takes at most so many more steps. After POTENTIA_NOT_CONVERGED the message gives the cause, and the run can be read.
 * It can also go on, unless it has stalled. */
int potentia_relax_converge(potentia_relax* relax, int64_t most_steps);
/* The steps count from the start. The energy is without pressure times volume. fmax is the largest force on an atom,
 * and cell_fmax that on the cell, in eV. */
int potentia_relax_report(potentia_relax* relax, int* converged, int* stalled, int64_t* steps, double* energy,
                          double* fmax, double* cell_fmax, double stress[6]);
int potentia_relax_state(potentia_relax* relax, double* positions, double cell[9]);
int potentia_relax_results(potentia_relax* relax, double* forces, double* energies, double* virials);
int potentia_relax_status(potentia_relax* relax, int64_t* list_builds, int64_t* atom_past_table);

/* ---- Potentia as the gravity of REBOUND 5.0 to 5.2 ---- */

struct reb_simulation;
extern const char* reb_version_str; /* REBOUND's, whose public header leaves it out */

/* Makes Potentia the simulation's custom gravity. The last three arguments are those of potentia_sources_create().
 * This is a macro, which needs rebound.h, so that Potentia itself is built without REBOUND. A later failure ends the
 * run with REB_STATUS_GENERIC_ERROR and REBOUND's error message. The simulation may be freed at any time. */
#define potentia_rebound_attach(simulation, method, tolerance, precision)                                        \
  potentia_rebound_attach_with(simulation, reb_version_str, sizeof(struct reb_simulation), reb_simulation_error, \
                               method, tolerance, precision)
int potentia_rebound_attach_with(struct reb_simulation* simulation, const char* version, int64_t simulation_size,
                                 void (*report_error)(struct reb_simulation*, const char*), int method,
                                 double tolerance, int precision);
/* For an attached simulation whose integrator is set. From now on its copies and files have REBOUND's basic gravity,
 * not a custom one without a function, and a step is refused before it moves the particles. Setting the integrator
 * again then detaches it. */
int potentia_rebound_guard(struct reb_simulation* simulation);
/* Gives an attached simulation REBOUND's basic gravity back. */
int potentia_rebound_detach(struct reb_simulation* simulation);

/* ---- Gravity. Vectors are [particle][3]. ---- */

typedef struct potentia_gravity potentia_gravity;

int potentia_gravity_create(potentia_gravity** gravity, double G, double softening, int precision);
int potentia_gravity_energy(potentia_gravity* gravity, int64_t n, const double* mass, const double* position,
                            double* energy);
/* The field on the particles that targets[count] lists; with NULL and a count of n, on all. Outputs may be NULL. Only
 * the jerk needs the velocity. */
int potentia_gravity_field(potentia_gravity* gravity, int64_t n, const double* mass, const double* position,
                           const double* velocity, int64_t count, const int* targets, double* potential,
                           double* acceleration, double* jerk);

/* Sources are particles that are checked, copied and sorted once, and then serve many calls, by either method. */
typedef struct potentia_sources potentia_sources;

enum { POTENTIA_METHOD_DIRECT = 0, POTENTIA_METHOD_FMM = 1 };
/* The softening is the Plummer length, or the radius from which Gadget's cubic spline is Newtonian. */
enum { POTENTIA_KERNEL_PLUMMER = 0, POTENTIA_KERNEL_SPLINE = 1 };

/* It starts without particles. The precision is for the direct method. The tolerance is for the fast multipole method:
 * a bound of at most 1e-2 on the rms relative errors of the acceleration and the potential. With that method, jerks,
 * small problems and tolerances below 1e-6 take the direct sum in double. */
int potentia_sources_create(potentia_sources** sources, double G, double softening, int kernel, int precision,
                            int method, double tolerance);
/* Replaces the particles; the arrays are then free to change. velocity, which only the jerk needs, may be NULL. So may
 * softening[n], which stands in for the common one. After a failure no particles are left. */
int potentia_sources_prepare(potentia_sources* sources, int64_t n, const double* mass, const double* position,
                             const double* velocity, const double* softening);
/* The field on the particles that targets[count] lists; with NULL and a count of n, on all. Outputs may be NULL, and
 * are then not computed. The potential energy is that of all particles, and needs NULL for the targets. */
int potentia_sources_field(potentia_sources* sources, int64_t count, const int* targets, double* potential,
                           double* acceleration, double* jerk, double* energy);
/* The field at separate points. Their velocity and the outputs may be NULL as above. So may their softening; a point
 * then feels each source with that source's own. */
int potentia_sources_field_at(potentia_sources* sources, int64_t count, const double* position, const double* velocity,
                              const double* softening, double* potential, double* acceleration, double* jerk);
/* The regular force of an Ahmad-Cohen integrator: the field of all particles but each target's neighbours. A particle
 * is a neighbour if its squared distance, now or after the target's step, is below the target's radius2; with by_mass,
 * below its own mass times that. The particles need velocities, and may have no softening. The field's outputs may be
 * NULL. A row of lists[count][width] gets the number of neighbours, and then as many of their indices as fit, in
 * ascending order. */
int potentia_sources_regular_field(potentia_sources* sources, int64_t count, const double* position,
                                   const double* velocity, const double* radius2, const double* step, int by_mass,
                                   double* potential, double* acceleration, double* jerk, int64_t width, int* lists);
/* The method that the last field took, and how many pairs it left out for being at one place without softening: if it
 * gave the energy, pairs of particles with mass; otherwise pairs of a target and a source with mass. Either may be
 * NULL. */
int potentia_sources_status(potentia_sources* sources, int* method, int64_t* coincident_pairs);

/* ---- N-body runs. The steps do not depend on the times that are asked for, so output never changes a run. ---- */

typedef struct potentia_nbody potentia_nbody;

/* Fourth order with a block step for each particle, on the direct sum; or kick-drift-kick with one step. */
enum { POTENTIA_INTEGRATOR_HERMITE = 0, POTENTIA_INTEGRATOR_LEAPFROG = 1 };
/* Their parameters are: mass; mass and a, for the next three; mass, a and b; v0, core and q. */
enum {
  POTENTIA_EXTERNAL_POINT_MASS = 0,
  POTENTIA_EXTERNAL_PLUMMER = 1,
  POTENTIA_EXTERNAL_HERNQUIST = 2,
  POTENTIA_EXTERNAL_NFW = 3,
  POTENTIA_EXTERNAL_MIYAMOTO_NAGAI = 4,
  POTENTIA_EXTERNAL_LOGARITHMIC = 5
};
/* Gets the time reached, about 20 times a second at most, and returns 0 to pause. It must not call Potentia. */
typedef int (*potentia_go_on)(void* context, double time);

/* It starts without particles. The arguments from G to the tolerance are those of potentia_sources_create. Leapfrog
 * needs the step dt. For Hermite, eta stands under the root of Aarseth's criterion, and is usually 0.02; dt is the
 * longest step, or 0 for no limit; and min_dt is the floor, or 0 to derive it from the particles' time scale. */
int potentia_nbody_create(potentia_nbody** nbody, double G, double softening, int kernel, int precision, int method,
                          double tolerance, int integrator, double eta, double dt, double min_dt);
/* Adds a fixed potential, before the start. The parameters are on the host. A NULL centre is the origin. */
int potentia_nbody_add_external(potentia_nbody* nbody, int model, const double* parameters, const double centre[3]);
/* Checks the options, and copies the particles, in place of any earlier ones. Those without mass are tracers.
 * softening[n] may be NULL. A new run has a memory_size of 0. With the memory of a stored run, and its state, time and
 * options, that run continues exactly; with any others the memory is ignored. After a failure no particles are left. */
int potentia_nbody_start(potentia_nbody* nbody, int64_t n, const double* mass, const double* position,
                         const double* velocity, const double* softening, double time, int64_t memory_size,
                         const double* memory);
/* The time may not lie before the run's. go_on may be NULL. A pause is no failure: the status tells the time reached.
 * After POTENTIA_STEP_TOO_SHORT the run stays at its last block, and can be read and stored. */
int potentia_nbody_advance_to(potentia_nbody* nbody, double time, potentia_go_on go_on, void* context);
int potentia_nbody_state(potentia_nbody* nbody, double* position, double* velocity);
/* What the integrator knows beyond the state, into memory[room] (host). With NULL for that it gives only the size. */
int potentia_nbody_memory(potentia_nbody* nbody, int64_t room, double* memory, int64_t* size);
/* The parts of the energy are the kinetic, the mutual and the external one. The angular momentum is about the origin.
 * Outputs may be NULL, here and in the next two. */
int potentia_nbody_totals(potentia_nbody* nbody, double* energy, double parts[3], double momentum[3],
                          double angular_momentum[3]);
/* The counts run on through stored states. is_continued tells whether the start took up its memory. */
int potentia_nbody_status(potentia_nbody* nbody, double* time, int64_t* blocks, int64_t* particle_steps,
                          int* is_continued);
/* After POTENTIA_STEP_TOO_SHORT: the particle that needs the step, and the nearest other one with mass, or -1. */
int potentia_nbody_close_pair(potentia_nbody* nbody, int64_t pair[2], double* distance);

#ifdef __cplusplus
}
#endif
#endif
