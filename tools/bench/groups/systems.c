/* The list of multigrid's systems, and those that have seven points on a cube. */
#include "tools/bench/groups/systems.h"

#include <inttypes.h>
#include <stdlib.h>

enum { RHS_SEED = 1, JUMP_SEED = 2, JUMP_BLOCK = 10, SMALLEST_SIDE = 4 };

const system_shape system_shapes[SYSTEMS] = {{POISSON, 100}, {POISSON, 200}, {JUMP, 120},
                                             {ANISO, 120},   {MESH, 1200},   {ELAST, 70},
                                             {CONVDIFF, 120}};

system_shape divided_shape(system_shape shape, int divisor)
{
    const double ratio = shape.family == MESH ? sqrt(divisor) : cbrt(divisor);
    shape.side = lround(fmax((double)shape.side / ratio, SMALLEST_SIDE));
    return shape;
}

const char *family_name(system_family family)
{
    static const char *const names[] = {
        [POISSON] = "poisson", [JUMP] = "jump",         [ANISO] = "aniso", [MESH] = "mesh",
        [ELAST] = "elast",     [CONVDIFF] = "convdiff", [STEP] = "step"};
    return names[family];
}

/* How strongly a point is tied to the one that is a step of 1 or -1 along an axis away. */
typedef double coupling(int64_t side, const int64_t point[3], int axis, int step);

static double anisotropic(int64_t side, const int64_t point[3], int axis, int step)
{
    (void)side;
    (void)point;
    (void)step;
    return axis == 2 ? 1e-3 : 1;
}

static double conductivity(int64_t side, const int64_t point[3])
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    const int64_t blocks = (side + JUMP_BLOCK - 1) / JUMP_BLOCK;
    const int64_t block =
        point[0] / JUMP_BLOCK + blocks * (point[1] / JUMP_BLOCK + blocks * (point[2] / JUMP_BLOCK));
    return powers[(int)(7 * drawn(JUMP_SEED, block))];
}

/* The harmonic mean of the two conductivities. Beyond the boundary, the point's own goes on. */
static double jumping(int64_t side, const int64_t point[3], int axis, int step)
{
    int64_t other[] = {point[0], point[1], point[2]};
    if (point[axis] + step >= 0 && point[axis] + step < side)
        other[axis] += step;
    const double here = conductivity(side, point), there = conductivity(side, other);
    return 2 * (here * there) / (here + there);
}

/* Diffusion of 1e-3 in the unit cube, with a flow that circles about the z axis and rises. */
static double upwind(int64_t side, const int64_t point[3], int axis, int step)
{
    const double h = 1 / (double)(side + 1);
    const double x = 2 * ((double)(point[0] + 1) * h) - 1, y = 2 * ((double)(point[1] + 1) * h) - 1;
    const double velocity[] = {2 * y * (1 - x * x), -2 * x * (1 - y * y), 0.1};
    return 1 + h / 1e-3 * fmax(-step * velocity[axis], 0);
}

typedef struct stencil {
    int64_t side;
    coupling *weight;
} stencil;

/* The solution is zero beyond the boundary, so the couplings there count only in the diagonal. */
static int stencil_row(const void *data, int64_t row, int64_t *indices, double *values)
{
    const stencil *s = data;
    const int64_t point[] = {row % s->side, row / s->side % s->side, row / s->side / s->side};
    const int64_t strides[] = {1, s->side, s->side * s->side};
    int count = 0, diagonal = 0;
    double sum = 0;
    for (int k = -3; k <= 3; ++k) {
        if (k == 0) {
            diagonal = count++;
            continue;
        }
        const int axis = abs(k) - 1, step = k < 0 ? -1 : 1;
        const double weight = s->weight(s->side, point, axis, step);
        sum += weight;
        if (point[axis] + step < 0 || point[axis] + step >= s->side)
            continue;
        indices[count] = row + step * strides[axis];
        values[count++] = -weight;
    }
    indices[diagonal] = row;
    values[diagonal] = sum;
    return count;
}

/* A short implicit step of the heat equation, which adds 2 to the Laplacian's diagonal. */
static host_matrix step_matrix(int64_t side)
{
    const host_matrix m = poisson_matrix(side);
    for (int64_t k = 0; k < m.row_starts[m.rows]; ++k)
        if (m.values[k] > 0)
            m.values[k] += 2;
    return m;
}

static host_matrix matrix_of(system_shape shape)
{
    static coupling *const weights[] = {
        [JUMP] = jumping, [ANISO] = anisotropic, [CONVDIFF] = upwind};
    const int64_t side = shape.side;
    switch (shape.family) {
    case POISSON:
        return poisson_matrix(side);
    case STEP:
        return step_matrix(side);
    case MESH:
        return mesh_matrix(side);
    case ELAST:
        return elasticity_matrix(side);
    default:
        return matrix_by_rows(family_name(shape.family), side * side * side, stencil_row,
                              &(stencil){side, weights[shape.family]});
    }
}

linear_system linear_system_create(system_shape shape)
{
    linear_system system = {.family = shape.family,
                            .m = matrix_of(shape),
                            .method = shape.family == CONVDIFF ? TV_METHOD_BICGSTAB : TV_METHOD_CG};
    (void)snprintf(system.name, sizeof system.name, "%s-%" PRId64, family_name(shape.family),
                   shape.side);
    system.rhs = bench_allocate(system.m.rows, sizeof *system.rhs);
#pragma omp parallel for
    for (int64_t row = 0; row < system.m.rows; ++row)
        system.rhs[row] = 2 * drawn(RHS_SEED, row) - 1;
    if (shape.family == ELAST)
        system.coordinates = elasticity_coordinates(shape.side);
    return system;
}

void linear_system_free(linear_system *system)
{
    host_matrix_free(&system->m);
    free(system->rhs);
    free(system->coordinates);
}
