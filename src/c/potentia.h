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
enum { POTENTIA_OK = 0, POTENTIA_BAD_INPUT = 1, POTENTIA_OUT_OF_MEMORY = 2, POTENTIA_FAILURE = 3 };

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

typedef struct potentia_species potentia_species;
typedef struct potentia_projectors potentia_projectors;

/* Counts the Miller indices with |G + k| <= cutoff, and stores them in miller[capacity][3] (host) unless it is NULL. */
int potentia_gk_sphere(const double cell[9], const double k[3], double cutoff, int64_t capacity, int* miller,
                       int64_t* count);
/* One UPF file for each species, tabulated up to a cutoff on |G + k|. */
int potentia_species_read(potentia_species** species, int count, const char* const* paths, double cutoff);

/* Atom a is of the species types[a] (host), at the fractional positions[a][3] (host). k is fractional. */
int potentia_projectors_create(potentia_projectors** projectors, potentia_species* species, const double cell[9],
                               int64_t atoms, const int* types, const double* positions, const double k[3],
                               int64_t size, const int* miller);
int potentia_projectors_set_k_point(potentia_projectors* projectors, const double k[3], int64_t size,
                                    const int* miller);
/* The rows of beta, and the most of one atom. Matrices are real, [atom][width][width]. */
int potentia_projectors_shape(potentia_projectors* projectors, int64_t* rows, int64_t* width);
/* The species' own D and Q. Either may be NULL. */
int potentia_projectors_matrices(potentia_projectors* projectors, double* d, double* q);
/* Overwrites beta[row][G]. */
int potentia_projectors_values(potentia_projectors* projectors, void* beta);
/* Overwrites beta_psi[band][row]. */
int potentia_projectors_project(potentia_projectors* projectors, int64_t bands, const void* psi, void* beta_psi);
/* Adds beta D beta^H psi to h_psi. A NULL d stands for the species' own. */
int potentia_projectors_apply(potentia_projectors* projectors, int64_t bands, const void* psi, const double* d,
                              void* h_psi);
/* forces[atom][3] and the stress of sum over n of occupations[n] <psi_n|beta (D - eigenvalues[n] Q) beta^H|psi_n>.
 * Without eigenvalues Q is left out. d, q, forces and stress may be NULL too. */
int potentia_projectors_forces(potentia_projectors* projectors, int64_t bands, const void* psi,
                               const double* occupations, const double* eigenvalues, const double* d, const double* q,
                               double* forces, double stress[9]);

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
/* The second is "mixed" for EAM and "fast" for gravity. */
enum { POTENTIA_PRECISION_DOUBLE = 0, POTENTIA_PRECISION_REDUCED = 1 };

/* elements[type] names each type's element, or is NULL or "" for a type that no atom has. The skin is for Potentia's
 * own neighbour list, which is kept from call to call. */
int potentia_eam_read(potentia_eam** eam, int files, const char* const* paths, int style, int types,
                      const char* const* elements, int precision, double skin);
int potentia_eam_cutoff(potentia_eam* eam, double* cutoff);
/* The values that an atom has in the buffers below: 1 for EAM, and 9 for ADP. With ADP, ask before any exchange. */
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
/* The field at separate points. Their velocity and softening, and the outputs, may be NULL as above. */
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

#ifdef __cplusplus
}
#endif
#endif
