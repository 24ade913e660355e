/* Linear elasticity on trilinear unit cubes, with Young's modulus 1 and Poisson's ratio 0.3. The
 * nodes at x = 0 are clamped and have no rows. Bit k of a corner's number is its place on axis k.
 */
#include "tools/bench/groups/systems.h"

enum { AXES = ELASTIC_DIMENSIONS, CORNERS = 8, NEAR_NODES = 27 };
static const double lame_lambda = 0.3 / (1.3 * 0.4), lame_mu = 1 / 2.6;

typedef struct body {
    int64_t side;
    double stiffness[CORNERS][AXES][CORNERS][AXES]; /* of one cube */
} body;

/* The derivative of a corner's shape function along an axis, at the Gauss point near `point`. */
static double gradient(int corner, int axis, int point)
{
    double product = corner >> axis & 1 ? 1 : -1;
    for (int k = 1; k < AXES; ++k) {
        const int other = (axis + k) % AXES;
        const double place = 0.5 + ((point >> other & 1) - 0.5) / sqrt(3);
        product *= corner >> other & 1 ? place : 1 - place;
    }
    return product;
}

/* The force on corner a along axis i, from a displacement of corner b along axis j. */
static double stiffness(int a, int i, int b, int j)
{
    double sum = 0;
    for (int point = 0; point < CORNERS; ++point) {
        double dot = 0;
        for (int k = 0; k < AXES && i == j; ++k)
            dot += gradient(a, k, point) * gradient(b, k, point);
        const double dilation = gradient(a, i, point) * gradient(b, j, point);
        const double shear = gradient(a, j, point) * gradient(b, i, point);
        sum += (lame_lambda * dilation + lame_mu * shear + lame_mu * dot) / CORNERS;
    }
    return sum;
}

/* Whether the body has a cube with that corner at the node. The clamped nodes are at -1 here. */
static bool has_cube(int64_t side, const int64_t node[AXES], int corner)
{
    for (int k = 0; k < AXES; ++k) {
        const int64_t lowest = node[k] - (corner >> k & 1);
        if (lowest < (k == 0 ? -1 : 0) || lowest + 1 >= side)
            return false;
    }
    return true;
}

/* Where corner b lies among the 3 x 3 x 3 nodes about corner a. */
static int place_near(int a, int b)
{
    int place = 0;
    for (int k = AXES - 1; k >= 0; --k)
        place = 3 * place + 1 + (b >> k & 1) - (a >> k & 1);
    return place;
}

static int elasticity_row(const void *data, int64_t row, int64_t *indices, double *values)
{
    const body *solid = data;
    const int64_t side = solid->side, number = row / AXES;
    const int64_t node[] = {number % side, number / side % side, number / side / side};
    double sums[NEAR_NODES][AXES] = {{0}};
    for (int a = 0; a < CORNERS; ++a) {
        if (!has_cube(side, node, a))
            continue;
        for (int b = 0; b < CORNERS; ++b)
            for (int j = 0; j < AXES; ++j)
                sums[place_near(a, b)][j] += solid->stiffness[a][row % AXES][b][j];
    }
    int count = 0;
    for (int place = 0; place < NEAR_NODES; ++place) {
        const int64_t x = node[0] + place % 3 - 1, y = node[1] + place / 3 % 3 - 1,
                      z = node[2] + place / 9 - 1;
        if (x < 0 || x >= side || y < 0 || y >= side || z < 0 || z >= side)
            continue;
        for (int j = 0; j < AXES; ++j) {
            indices[count] = AXES * (x + side * (y + side * z)) + j;
            values[count++] = sums[place][j];
        }
    }
    return count;
}

host_matrix elasticity_matrix(int64_t side)
{
    body solid = {.side = side};
    for (int a = 0; a < CORNERS; ++a)
        for (int i = 0; i < AXES; ++i)
            for (int b = 0; b < CORNERS; ++b)
                for (int j = 0; j < AXES; ++j)
                    solid.stiffness[a][i][b][j] = stiffness(a, i, b, j);
    return matrix_by_rows("elast", AXES * side * side * side, elasticity_row, &solid);
}

double *elasticity_coordinates(int64_t side)
{
    double *coordinates = bench_allocate(AXES * side * side * side, sizeof *coordinates);
    double *next = coordinates;
    for (int64_t z = 0; z < side; ++z)
        for (int64_t y = 0; y < side; ++y)
            for (int64_t x = 1; x <= side; ++x) {
                *next++ = (double)x;
                *next++ = (double)y;
                *next++ = (double)z;
            }
    return coordinates;
}
