#include "test/solver/amg/systems.h"

#include <math.h>
#include <stdlib.h>

/* Terms of a matrix, in any order. Each row has a list of its own, through `earlier`. */
typedef struct term {
    int64_t column, earlier;
    value amount;
} term;

typedef struct terms {
    int64_t rows, count;
    int64_t *latest; /* of each row, counting from 1 */
    term *all;
} terms;

static terms terms_create(int64_t rows, int64_t most)
{
    return (terms){rows, 0, calloc(rows + 1, sizeof(int64_t)), calloc(most + 1, sizeof(term))};
}

static void add(terms *t, int64_t row, int64_t column, value amount)
{
    t->all[++t->count] = (term){column, t->latest[row], amount};
    t->latest[row] = t->count;
}

static void add_spring(terms *t, int64_t i, int64_t j, long double stiffness)
{
    add(t, i, i, stiffness);
    add(t, j, j, stiffness);
    add(t, i, j, -stiffness);
    add(t, j, i, -stiffness);
}

/* Frees the terms. */
static csr sum_terms(tv_type type, terms *t, value factor)
{
    csr m = csr_create(t->rows, t->rows);
    int64_t *ends = calloc(t->rows + 1, sizeof *ends); /* of each column's latest entry */
    for (int64_t i = 0; i < t->rows; ++i) {
        csr_add_row(&m);
        for (const term *k = &t->all[t->latest[i]]; k != t->all; k = &t->all[k->earlier]) {
            if (ends[k->column] <= m.row_starts[i]) {
                csr_add(&m, k->column, 0);
                ends[k->column] = m.row_starts[i + 1];
            }
            m.values[ends[k->column] - 1] += k->amount;
        }
    }
    for (int64_t k = 0; k < m.row_starts[m.rows]; ++k)
        m.values[k] = rounded_to(type, factor * m.values[k]);
    free(ends);
    free(t->latest);
    free(t->all);
    return m;
}

static int64_t power(int64_t base, int exponent)
{
    int64_t result = 1;
    while (exponent-- > 0)
        result *= base;
    return result;
}

static int64_t place_along(int64_t side, int64_t point, int axis)
{
    return point / power(side, axis) % side;
}

static bool is_outer(const grid *g, int64_t point)
{
    for (int axis = 0; axis < g->dimensions; ++axis)
        if (place_along(g->side, point, axis) % (g->side - 1) == 0)
            return true;
    return false;
}

static long double coefficient_at(const grid *g, int64_t point)
{
    if (g->jump == 0)
        return 1;
    uint64_t block = 0;
    for (int axis = 0; axis < g->dimensions; ++axis)
        block = (block + place_along(g->side, point, axis) / 7 + 1) * 0x9e3779b97f4a7c15U;
    return pow((double)g->jump, (double)((block >> 40) % 4) / 3);
}

/* The terms of a point's row for its neighbour one step, -1 or 1, along an axis. */
static void add_neighbour(terms *t, tv_type type, const grid *g, int64_t point, int axis, int step)
{
    const int64_t place = place_along(g->side, point, axis) + step;
    const bool is_inside = place >= 0 && place < g->side;
    const int64_t other = is_inside ? point + step * power(g->side, axis) : point;
    const long double across = place_along(g->side, point, axis == 0) / (g->side - 1.0L) - 0.5L;
    const long double velocity = g->wind * (axis == 0   ? 2 * across
                                            : axis == 1 ? -2 * across
                                                        : 0.5L);
    const long double weight = (g->along[axis] != 0 ? g->along[axis] : 1) * 2 /
                                   (1 / coefficient_at(g, point) + 1 / coefficient_at(g, other)) +
                               fmaxl(0, -step * velocity);
    const bool has_phase = is_complex(type) && g->flux != 0 && axis == 0;
    const value phase = has_phase ? cexpl(I * step * g->flux * across * g->side) : 1;
    if (is_inside || g->boundary == ELIMINATED)
        add(t, point, point, weight);
    if (is_inside && !(g->boundary == IDENTITY && is_outer(g, other)))
        add(t, point, other, -weight * phase);
}

csr grid_matrix(tv_type type, grid g)
{
    const int64_t points = power(g.side, g.dimensions), rows = points + g.hubs + g.isolated;
    terms t = terms_create(rows, rows * (4 * g.dimensions + 4 * g.hubs + 2));
    for (int64_t i = 0; i < points; ++i) {
        if ((g.boundary == IDENTITY || g.boundary == IDENTITY_ROWS) && is_outer(&g, i)) {
            add(&t, i, i, 1);
            continue;
        }
        add(&t, i, i, g.shift + (g.boundary == PENALTY && is_outer(&g, i) ? 1e20L : 0));
        for (int axis = 0; axis < g.dimensions; ++axis) {
            add_neighbour(&t, type, &g, i, axis, -1);
            add_neighbour(&t, type, &g, i, axis, 1);
        }
        for (int64_t hub = 0; hub < g.hubs; ++hub)
            add_spring(&t, i, points + hub, (1 + random_below(8)) / 4096.0L);
    }
    for (int64_t i = points + g.hubs; i < rows; ++i)
        add(&t, i, i, 1 + i % 100);
    return sum_terms(type, &t, g.factor != 0 ? g.factor : 1);
}

/* Each edge has half the cotangent of the angle that faces it. Points are complex numbers here. */
static void add_triangle(terms *t, const value *points, const int64_t *numbers,
                         const int64_t *corners)
{
    for (int k = 0; k < 3; ++k) {
        const int64_t tip = corners[k], i = corners[(k + 1) % 3], j = corners[(k + 2) % 3];
        const value turn = conjl(points[i] - points[tip]) * (points[j] - points[tip]);
        add_spring(t, numbers[i], numbers[j], creall(turn) / fabsl(2 * cimagl(turn)));
    }
}

csr mesh_matrix(tv_type type, int64_t side)
{
    const int64_t rows = side * side;
    terms t = terms_create(rows, 25 * rows);
    value *points = random_values(TV_CDOUBLE, rows);
    int64_t *numbers = calloc(rows, sizeof *numbers);
    for (int64_t i = 0; i < rows; ++i) {
        const int64_t other = random_below(i + 1);
        numbers[i] = numbers[other];
        numbers[other] = i;
        points[i] = 0.24L * points[i] + place_along(side, i, 0) + I * place_along(side, i, 1);
    }
    for (int64_t i = 0; i + side < rows; ++i) {
        if (i % side + 1 == side) {
            add(&t, numbers[i], numbers[i], 1);
            continue;
        }
        const int64_t around[] = {i, i + 1, i + side + 1, i + side, i, i + 1};
        const int64_t *first = around + random_below(2);
        add_triangle(&t, points, numbers, first);
        add_triangle(&t, points, numbers, first + 2);
    }
    free(points);
    free(numbers);
    return sum_terms(type, &t, 1);
}

csr graph_matrix(tv_type type, int64_t rows, int mean_degree)
{
    terms t = terms_create(rows, rows * (2 * mean_degree + 1));
    for (int64_t i = 0; i < rows; ++i) {
        add(&t, i, i, 1.0L / 64);
        for (int k = 0; k < mean_degree / 2; ++k)
            add_spring(&t, i, random_below(rows), 1);
    }
    return sum_terms(type, &t, 1);
}

/* The integral along one axis of the hat functions at p and q, or of their derivatives. */
static double hat_integral(int64_t side, int64_t p, bool derives_p, int64_t q, bool derives_q)
{
    double sum = 0;
    for (int64_t cell = (p > q ? p : q) - 1; cell <= (p < q ? p : q); ++cell) {
        const double slope_p = p == cell ? -1 : 1, slope_q = q == cell ? -1 : 1;
        if (cell < 0 || cell + 1 >= side)
            continue;
        if (derives_p || derives_q)
            sum += (derives_p ? slope_p : 0.5) * (derives_q ? slope_q : 0.5);
        else
            sum += p == q ? 1.0 / 3 : 1.0 / 6;
    }
    return sum;
}

/* Adds the block of two nodes, whose places along the axes are p and q. */
static void add_elastic_block(terms *t, int dimensions, int64_t side, const int64_t *p,
                              const int64_t *q)
{
    const double lambda = 1.5, mu = 1;
    const int64_t row = dimensions * (p[0] + side * (p[1] + side * p[2]));
    const int64_t column = dimensions * (q[0] + side * (q[1] + side * q[2]));
    double gradients[3][3] = {{0}}, trace = 0;
    for (int i = 0; i < dimensions; ++i) {
        for (int j = 0; j < dimensions; ++j) {
            gradients[i][j] = 1;
            for (int axis = 0; axis < dimensions; ++axis)
                gradients[i][j] *= hat_integral(side, p[axis], axis == i, q[axis], axis == j);
        }
        trace += gradients[i][i];
    }
    for (int i = 0; i < dimensions; ++i)
        for (int j = 0; j < dimensions; ++j)
            add(t, row + i, column + j,
                lambda * gradients[i][j] + mu * gradients[j][i] + (i == j ? mu * trace : 0));
}

csr elasticity_matrix(tv_type type, int dimensions, int64_t side)
{
    const int64_t nodes = power(side, dimensions), neighbours = power(3, dimensions);
    terms t = terms_create(nodes * dimensions, nodes * neighbours * dimensions * dimensions);
    for (int64_t node = 0; node < nodes; ++node) {
        const bool is_clamped = node % side == 0;
        for (int64_t row = node * dimensions; is_clamped && row < (node + 1) * dimensions; ++row)
            add(&t, row, row, 1);
        for (int64_t k = 0; !is_clamped && k < neighbours; ++k) {
            int64_t p[3] = {0}, q[3] = {0};
            bool is_free = true;
            for (int axis = 0; axis < dimensions; ++axis) {
                p[axis] = place_along(side, node, axis);
                q[axis] = p[axis] + place_along(3, k, axis) - 1;
                is_free = is_free && q[axis] >= (axis == 0) && q[axis] < side;
            }
            if (is_free)
                add_elastic_block(&t, dimensions, side, p, q);
        }
    }
    return sum_terms(type, &t, 1);
}

double *elasticity_coordinates(int dimensions, int64_t side)
{
    const int64_t nodes = power(side, dimensions), rows = nodes * dimensions;
    double *coordinates = calloc(nodes, 3 * sizeof *coordinates);
    for (int64_t i = 0; i < rows; ++i)
        coordinates[i] = (double)place_along(side, i / dimensions, (int)(i % dimensions));
    return coordinates;
}

value *rigid_motions(int dimensions, int64_t side)
{
    const int64_t rows = power(side, dimensions) * dimensions;
    value *motions = calloc(rows * dimensions * (dimensions + 1) / 2, sizeof *motions);
    value *next = motions;
    for (int i = 0; i < dimensions; ++i)
        for (int j = i; j < dimensions; ++j, next += rows)
            for (int64_t node = 0; node < rows / dimensions; ++node) {
                next[node * dimensions + j] = -place_along(side, node, i);
                next[node * dimensions + i] = i == j ? 1 : place_along(side, node, j);
            }
    return motions;
}

void scale_both_sides(tv_type type, csr *m, const value *d)
{
    for (int64_t i = 0; i < m->rows; ++i)
        for (int64_t k = m->row_starts[i]; k < m->row_starts[i + 1]; ++k)
            m->values[k] = rounded_to(type, conjl(d[i]) * d[m->indices[k]] * m->values[k]);
}
