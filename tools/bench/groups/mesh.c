/* The Laplacian on a Delaunay mesh. No list of triangles is made: each row finds those about its
 * own point, by walking round it. */
#include <stdlib.h>

#include "tools/bench/groups/systems.h"

/* A point moves by less than 0.45 along each axis, so no empty circle is wider than 2.7, and the
 * ends of an edge began at most REACH steps apart. */
enum { REACH = 3, MOST_NEAR = (2 * REACH + 1) * (2 * REACH + 1), MESH_SEED = 3 };
static const double jitter = 0.9;

typedef struct vertex {
    double x, y;
    int64_t row; /* -1 on the boundary */
} vertex;

typedef struct mesh {
    int64_t width; /* of the grid, with its boundary */
    vertex *vertices;
    int64_t *vertex_of_row;
} mesh;

static int64_t even_bits(int64_t key)
{
    int64_t bits = 0;
    for (int k = 0; key >> 2 * k; ++k)
        bits |= (key >> 2 * k & 1) << k;
    return bits;
}

static mesh mesh_create(int64_t side)
{
    const int64_t width = side + 2;
    const mesh m = {width, bench_allocate(width * width, sizeof(vertex)),
                    bench_allocate(side * side, sizeof(int64_t))};
    for (int64_t y = 0; y < width; ++y)
        for (int64_t x = 0; x < width; ++x)
            m.vertices[x + width * y] = (vertex){(double)x, (double)y, -1};
    for (int64_t key = 0, row = 0; row < side * side; ++key) {
        const int64_t x = even_bits(key) + 1, y = even_bits(key >> 1) + 1, at = x + width * y;
        if (x > side || y > side)
            continue;
        m.vertices[at].x += jitter * (drawn(MESH_SEED, 2 * at) - 0.5);
        m.vertices[at].y += jitter * (drawn(MESH_SEED, 2 * at + 1) - 0.5);
        m.vertices[at].row = row;
        m.vertex_of_row[row++] = at;
    }
    return m;
}

static double distance_squared(const vertex *p, const vertex *q)
{
    return (p->x - q->x) * (p->x - q->x) + (p->y - q->y) * (p->y - q->y);
}

/* Of the angle at r in the triangle p q r; infinite unless that runs anticlockwise. */
static double cotangent(const vertex *p, const vertex *q, const vertex *r)
{
    const double px = p->x - r->x, py = p->y - r->y, qx = q->x - r->x, qy = q->y - r->y;
    const double cross = px * qy - py * qx;
    return r != p && r != q && cross > 0 ? (px * qx + py * qy) / cross : INFINITY;
}

/* Lists the vertices that may share an edge with that one, and counts them. */
static int list_near(const mesh *m, int64_t at, const vertex *near[MOST_NEAR])
{
    const int64_t own_x = at % m->width, own_y = at / m->width;
    int count = 0;
    for (int64_t y = own_y - REACH; y <= own_y + REACH; ++y)
        for (int64_t x = own_x - REACH; x <= own_x + REACH; ++x)
            if (x >= 0 && x < m->width && y >= 0 && y < m->width && (x != own_x || y != own_y))
                near[count++] = &m->vertices[x + m->width * y];
    return count;
}

/* Lists a vertex's neighbours anticlockwise, and counts them. The nearest vertex is one of them.
 * The triangle to the left of an edge ends in the vertex that sees it under the widest angle. */
static int list_neighbours(const mesh *m, int64_t at, const vertex *ring[MOST_NEAR])
{
    const vertex *centre = &m->vertices[at], *near[MOST_NEAR] = {centre};
    const int candidates = list_near(m, at, near);
    const vertex *next = near[0];
    for (int k = 1; k < candidates; ++k)
        if (distance_squared(centre, near[k]) < distance_squared(centre, next))
            next = near[k];
    int count = 0;
    do {
        const vertex *last = next;
        ring[count++] = last;
        double least = INFINITY;
        for (int k = 0; k < candidates; ++k) {
            const double value = cotangent(centre, last, near[k]);
            if (value < least) {
                least = value;
                next = near[k];
            }
        }
    } while (next != ring[0] && count < candidates);
    return count;
}

/* Adds an entry to the `count` that there are, and keeps them sorted. */
static void insert(int count, int64_t *indices, double *values, int64_t column, double value)
{
    for (; count > 0 && indices[count - 1] > column; --count) {
        indices[count] = indices[count - 1];
        values[count] = values[count - 1];
    }
    indices[count] = column;
    values[count] = value;
}

/* An edge's weight is the mean of the cotangents of the two angles that face it. */
static int mesh_row(const void *data, int64_t row, int64_t *indices, double *values)
{
    const mesh *m = data;
    const vertex *centre = &m->vertices[m->vertex_of_row[row]], *ring[MOST_NEAR];
    const int edges = list_neighbours(m, m->vertex_of_row[row], ring);
    int count = 0;
    double sum = 0;
    for (int k = 0; k < edges; ++k) {
        const double left = cotangent(centre, ring[k], ring[(k + 1) % edges]);
        const double right = cotangent(ring[k], centre, ring[(k + edges - 1) % edges]);
        const double weight = (left + right) / 2;
        sum += weight;
        if (ring[k]->row >= 0)
            insert(count++, indices, values, ring[k]->row, -weight);
    }
    insert(count++, indices, values, row, sum);
    return count;
}

host_matrix mesh_matrix(int64_t side)
{
    const mesh m = mesh_create(side);
    const host_matrix matrix = matrix_by_rows("mesh", side * side, mesh_row, &m);
    free(m.vertices);
    free(m.vertex_of_row);
    return matrix;
}
