/* Raw memory full of random bytes, among guard bytes, with a host twin on which a test does by hand
 * what it asks of the library. */
#ifndef TEST_CUDA_TRANSFER_BUFFER_H
#define TEST_CUDA_TRANSFER_BUFFER_H

#include "test/support/values.h"

typedef enum residence { PAGEABLE, PINNED, DEVICE, MANAGED } residence;

typedef struct buffer {
    tv_context *context;
    residence where;
    int64_t bytes, lead;
    char *data, *twin;
} buffer;

/* The data starts `skew` bytes past a multiple of 16. */
buffer buffer_create(tv_context *context, residence where, int64_t bytes, int64_t skew);
void buffer_free(buffer *b);

/* Data and guards equal the twin. Host memory is compared as it is, without waiting for a queue. */
#define assert_buffer(b) check_buffer(b, __FILE__, __LINE__)
void check_buffer(const buffer *b, const char *file, int line);

/* Every way that a transfer can go. */
typedef enum direction { SET, GET, COPY } direction;
typedef struct route {
    direction way;
    residence source, target;
} route;

/* The plain ones come first. The others have managed or pinned memory for device memory. */
enum { PLAIN_ROUTES = 5, ROUTES = 8 };
extern const route routes[ROUTES];

/* Keeps a GPU's queue busy for some milliseconds, so that a missing wait shows. */
void hold_up(const fixture *f, tv_queue *queue);

#endif
