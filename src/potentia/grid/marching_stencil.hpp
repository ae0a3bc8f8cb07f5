// The stencil in the lane form. A team owns a tile of the (y, z) plane, and marches along x. Each plane is read once,
// into scratch, and gives its terms to the 2 radius + 1 planes of results around it, which wait in registers.
#pragma once

#include <potentia/grid/stencil.hpp>

namespace potentia::detail::grid {

/// A direction of the Laplacian that is not an axis. Its step along x is 0 or 1.
struct Diagonal {
  int step[3];
  double weight;
};

/// A tile with its halo. Each thread has `rows` neighbouring rows of one column, as many as its registers allow.
/// Scratch holds `stages` planes: the one that is summed, and those that are on their way. Larger tiles read less halo,
/// but measured slower, since their threads wait longer at the barrier.
template <int Radius>
struct Tile {
  static constexpr int radius = Radius, height = 16, width = 16;
  static constexpr int rows = Radius <= 3 ? 4 : 2, stages = Radius <= 4 ? 3 : 2, resident = Radius <= 3 ? 4 : 2;
  static constexpr int threads = height / rows * width, pitch = (width + 2 * Radius + 7) / 8 * 8;
  static constexpr int origin = 8 + Radius * pitch, size = 8 + pitch * (height + 2 * Radius);
  static constexpr int in_rows = width * (height + 2 * Radius), points = in_rows + 2 * Radius * (height + 2 * Radius);
  static constexpr int copies = (points + threads - 1) / threads;  // by each thread

  /// The points are numbered through the full rows first, so that a warp copies whole cache lines.
  KOKKOS_FORCEINLINE_FUNCTION static void locate(unsigned i, int& row, int& column) {
    const unsigned beside = i - in_rows;
    row = static_cast<int>(i < in_rows ? i / width : beside / (2 * Radius)) - Radius;
    column = static_cast<int>(i < in_rows ? i % width : beside % (2 * Radius));
    if (i >= in_rows) column += column < Radius ? width : -2 * Radius;
  }
};

/// How the points are shared among the teams.
struct Tiling {
  int count[3], planes;  // of the parts along each axis, and of a part's planes

  KOKKOS_FUNCTION int teams() const { return count[0] * count[1] * count[2]; }
};

template <class Exec, class Shape>
struct MarchingStencil {
  using Z = Point<double>;
  static constexpr int R = Shape::radius, rows = Shape::rows, pitch = Shape::pitch, stages = Shape::stages;
  static constexpr int nowhere = INT32_MIN;

  struct alignas(128) Stage {
    Z tile[Shape::size];
    double potential[rows][Shape::threads];
  };
  struct Scratch {
    Stage stage[stages];
    TeamTotals<Exec, Shape::threads, 2> totals;
  };

  /// A thread's places within a plane. It moves these only, so its loop has little index arithmetic.
  struct Places {
    int copied[Shape::copies];   // in the input, or `nowhere`
    int in_tile[Shape::copies];  // where each copy goes
    int own, out;                // of its first row, in the workspaces' layout and in the output
    int rows;                    // those that are in the domain
  };

  using Results = Z[rows][2 * R + 1];  // of the planes from x - R to x + R

  Layout layout;
  Tiling tiling;
  LocalProduct<double> product;
  int reach[3];            // the layers of ghosts that the input has
  double weight[3][R];     // along the axes, of the neighbours at distances 1 to R
  double coefficients[R];  // the same for a diagonal of weight 1
  Span<const Diagonal> diagonals;
  // The results are c (H + s / c) psi, so that only a point's own term has a complex weight.
  double own_weight[2], potential_weight, c[2];

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const int slot = team.league_rank() / tiling.teams(), part = team.league_rank() % tiling.teams();
    if (product.block.skips(slot)) return;
    Scratch& scratch = team_scratch<Scratch>(team);
    const int rank = team.team_rank(), tile = part % (tiling.count[1] * tiling.count[2]);
    const Places places =
        places_of(rank, tile / tiling.count[2] * Shape::height, tile % tiling.count[2] * Shape::width);
    const int own_in_tile = Shape::origin + rank / Shape::width * rows * pitch + rank % Shape::width;
    // The operator is symmetric, which gives psi^T out without a second look at psi: the terms from the planes ahead of
    // a point add up to the same as those from the planes behind it.
    const bool has_sum = product.partials != nullptr;

    // What is never copied stays zero: the points beyond an open boundary.
    for (Stage& stage : scratch.stage)
      for (int i = rank; i < Shape::size; i += Shape::threads) stage.tile[i] = 0;
    team.team_barrier();

    const int first_x = part / (tiling.count[1] * tiling.count[2]) * tiling.planes;
    const int end_x = lesser(first_x + tiling.planes, layout.n[0]);
    const int first_read = greater(first_x - R, -reach[0]), end_read = lesser(end_x + R, layout.n[0] + reach[0]);
    Band<const double> source = product.in[slot];
    source.data += first_read * product.in.stride[0];
    const auto request = [&](int x, Stage& stage) POTENTIA_INLINE_LAMBDA {
      if (x < end_read) copy_plane(source, places, stage);
      if (x >= first_x && x < end_x) copy_potential(x, places, rank, stage);
      ScratchCopies::close_group();
      source.data += product.in.stride[0];
    };
    for (int i = 0; i + 1 < stages; ++i) request(first_read + i, scratch.stage[i]);

    // It follows the plane x - R, whose results are complete.
    Band<double> target = product.out[slot];
    target.data += (first_read - R) * product.out.stride[0] + places.out;

    Results results = {};
    Bilinear<Z> sum;
    POTENTIA_UNROLL(1)
    for (int x = first_read, now = 0, last = stages - 1; x < end_x + R; ++x) {
      const int finished = x - R >= first_x ? places.rows : 0;
      ScratchCopies::wait<stages - 2>();
      team.team_barrier();
      request(x + stages - 1, scratch.stage[last]);

      const Stage& stage = scratch.stage[now];
      const Z* const own = stage.tile + own_in_tile;
      Z values[rows];
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < rows; ++j) values[j] = x < end_read ? own[Index{j} * pitch] : Z(0);
      move_on(values, results);
      const bool is_own = x >= first_x && x < end_x && places.rows > 0;
      const auto sum_so_far = [&] {
        POTENTIA_UNROLL_ALL
        for (int j = 0; j < rows; ++j)
          if (j < places.rows) sum.add(values[j], results[j][R]);
      };
      if (is_own) {
        if (has_sum) sum_so_far();
        add_potential(x, places, rank, stage, values, results);
        add_neighbours(own, values, results);
      }
      if (x < end_read && places.rows > 0) add_diagonals(own, results);
      if (is_own && has_sum) sum_so_far();

      POTENTIA_UNROLL_ALL
      for (int j = 0; j < rows; ++j)
        if (j < finished) target.store(j * product.out.stride[1], Factor<Z>(c[0], c[1]) * results[j][0]);
      target.data += product.out.stride[0];
      last = now;
      now = now + 1 < stages ? now + 1 : 0;
    }
    const Complex total = Complex(c[0], c[1]) * Complex(sum.real(), sum.imag());
    if (has_sum)
      scratch.totals.write(team, {{total.real(), total.imag()}}, product.partials + 2 * Index{team.league_rank()});
  }

  KOKKOS_FORCEINLINE_FUNCTION Places places_of(int rank, int first_y, int first_z) const {
    const auto is_stored = [&](int axis, int i) { return i >= -reach[axis] && i < layout.n[axis] + reach[axis]; };
    Places places;
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < Shape::copies; ++k) {
      const int i = rank + k * Shape::threads;
      int row, column;
      Shape::locate(i, row, column);
      places.in_tile[k] = Shape::origin + row * pitch + column;
      const bool is_corner = (row < 0 || row >= Shape::height) && (column < 0 || column >= Shape::width);
      const bool is_needed = i < Shape::points && (!is_corner || length(diagonals) > 0);
      const int y = first_y + row, z = first_z + column;
      places.copied[k] = is_needed && is_stored(1, y) && is_stored(2, z) ? int(product.in.place(0, y, z)) : nowhere;
    }
    const int y = first_y + rank / Shape::width * rows, z = first_z + rank % Shape::width;
    places.own = static_cast<int>(y * layout.row + z);
    places.out = static_cast<int>(product.out.place(0, y, z));
    places.rows = z < layout.n[2] ? layout.n[1] - y : 0;
    return places;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void copy_plane(const Band<const double>& source, const Places& places,
                                                     Stage& stage) {
    const auto for_each_copy = [&](const auto& copy) POTENTIA_INLINE_LAMBDA {
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < Shape::copies; ++k)
        if (places.copied[k] != nowhere) copy(stage.tile + places.in_tile[k], source.data + places.copied[k]);
    };
    if (source.is_packed) {
      for_each_copy([](Z* to, const double* from) { ScratchCopies::start(to, reinterpret_cast<const Z*>(from)); });
    } else {
      for_each_copy([&](Z* to, const double* from) {
        ScratchCopies::start(reinterpret_cast<double*>(to), from);
        ScratchCopies::start(reinterpret_cast<double*>(to) + 1, from + source.part);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_potential(int x, const Places& places, int rank, Stage& stage) const {
    const double* const from = product.potential.real + x * layout.plane + places.own;
    POTENTIA_UNROLL_ALL
    for (int j = 0; j < rows; ++j)
      if (j < places.rows) ScratchCopies::start(&stage.potential[j][rank], from + j * layout.row);
  }

  /// Moves the results on by a plane, and adds the new plane's terms along x.
  KOKKOS_FORCEINLINE_FUNCTION void move_on(const Z (&values)[rows], Results& results) const {
    POTENTIA_UNROLL_ALL
    for (int j = 0; j < rows; ++j) {
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < 2 * R; ++k)
        results[j][k] =
            k == R ? results[j][k + 1] : results[j][k + 1] + weight[0][(k < R ? R - k : k - R) - 1] * values[j];
      results[j][2 * R] = weight[0][R - 1] * values[j];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_potential(int x, const Places& places, int rank, const Stage& stage,
                                                 const Z (&values)[rows], Results& results) const {
    POTENTIA_UNROLL_ALL
    for (int j = 0; j < rows; ++j) {
      const Factor<Z> own(own_weight[0] + potential_weight * stage.potential[j][rank], own_weight[1]);
      results[j][R] = own.added_to(results[j][R], values[j]);
    }
    if (product.potential.imaginary == nullptr) return;
    const double* const imaginary = product.potential.imaginary + x * layout.plane + places.own;
    POTENTIA_UNROLL_ALL
    for (int j = 0; j < rows; ++j)
      if (j < places.rows) results[j][R] += Factor<Z>(0, potential_weight * imaginary[j * layout.row]) * values[j];
  }

  /// The terms along y and z.
  KOKKOS_FORCEINLINE_FUNCTION void add_neighbours(const Z* own, const Z (&values)[rows], Results& results) const {
    POTENTIA_UNROLL_ALL
    for (int other = -R; other < rows + R; ++other) {
      const Z value = other >= 0 && other < rows ? values[other] : own[Index{other} * pitch];
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < rows; ++j) {
        const int distance = other < j ? j - other : other - j;
        if (distance >= 1 && distance <= R) results[j][R] += weight[1][distance - 1] * value;
      }
    }
    POTENTIA_UNROLL_ALL
    for (int k = 1; k <= R; ++k) {
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < rows; ++j) {
        const Z ahead = own[j * pitch + k], behind = own[j * pitch - k];  // as copies, they load in one piece
        results[j][R] += weight[2][k - 1] * (ahead + behind);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_diagonals(const Z* own, Results& results) const {
    POTENTIA_UNROLL(1)
    for (int d = 0; d < static_cast<int>(length(diagonals)); ++d) {
      const Diagonal diagonal = diagonals(d);
      const int step = diagonal.step[1] * pitch + diagonal.step[2];
      POTENTIA_UNROLL_ALL
      for (int k = 1; k <= R; ++k) {
        const double w = diagonal.weight * coefficients[k - 1];
        POTENTIA_UNROLL_ALL
        for (int j = 0; j < rows; ++j) {
          const Z ahead = own[j * pitch + k * step], behind = own[j * pitch - k * step];
          if (diagonal.step[0] == 0) {
            results[j][R] += w * (ahead + behind);
          } else {
            results[j][R - k] += w * ahead;
            results[j][R + k] += w * behind;
          }
        }
      }
    }
  }
};

}  // namespace potentia::detail::grid
