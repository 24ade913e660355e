/* The group `files`: the processor time and the peak memory of reading Matrix Market files of
 * several shapes, each at two sizes. */
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tallvec_solver.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/bench/bench.h"

enum { SMALL_ENTRIES = 200000, GROWTH = 10, ROW_LENGTH = 10, REPEATS = 1000, READS = 3 };

typedef enum ordering { ASCENDING, DESCENDING, SHUFFLED } ordering;
typedef enum filling { BANDED, ONE_ROW, REPEATED, ARRAY } filling;

typedef struct shape {
    const char *name;
    filling kind;
    ordering order;
    bool pattern, gzipped;
    int binary_exponent; /* of the largest value */
} shape;

static const shape shapes[] = {
    {"read sorted", BANDED, ASCENDING},
    {"read reversed", BANDED, DESCENDING},
    {"read shuffled", BANDED, SHUFFLED},
    {"read tiny values", BANDED, ASCENDING, .binary_exponent = -200},
    {"read pattern", BANDED, ASCENDING, .pattern = true},
    {"read one shuffled row", ONE_ROW, SHUFFLED},
    {"read repeats", REPEATED, SHUFFLED},
    {"read array", ARRAY, ASCENDING},
    {"read gzipped", BANDED, ASCENDING, .gzipped = true},
};

typedef struct sample {
    char path[32];
    int64_t rows, columns, entries, nonzeros;
    double text_bytes;
} sample;

typedef struct cost {
    double seconds, peak_bytes;
} cost;

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 11;
}

static int64_t *entry_order(ordering order, int64_t count)
{
    int64_t *numbers = bench_allocate(count, sizeof *numbers);
    for (int64_t k = 0; k < count; ++k) {
        const int64_t place = order == SHUFFLED ? (int64_t)(next_random() % (k + 1)) : k;
        numbers[k] = numbers[place];
        numbers[place] = order == DESCENDING ? count - 1 - k : k;
    }
    return numbers;
}

static sample size_sample(filling kind, int64_t entries)
{
    const int64_t nonzeros = kind == REPEATED ? entries / REPEATS : entries;
    const int64_t rows = kind == ONE_ROW ? 1 : nonzeros / ROW_LENGTH;
    const int64_t columns = kind == ONE_ROW ? entries : kind == ARRAY ? ROW_LENGTH : rows;
    return (sample){.rows = rows, .columns = columns, .entries = entries, .nonzeros = nonzeros};
}

static void write_text(gzFile text, const shape *form, const sample *s)
{
    const bool has_indices = form->kind != ARRAY;
    gzprintf(text, "%%%%MatrixMarket matrix %s %s general\n%" PRId64 " %" PRId64,
             has_indices ? "coordinate" : "array", form->pattern ? "pattern" : "real", s->rows,
             s->columns);
    if (has_indices)
        gzprintf(text, " %" PRId64, s->entries);
    int64_t *numbers = entry_order(form->order, s->entries);
    const int64_t row_length = s->nonzeros / s->rows;
    for (int64_t k = 0; k < s->entries; ++k) {
        const int64_t nonzero = numbers[k] % s->nonzeros, row = nonzero / row_length;
        gzputc(text, '\n');
        if (has_indices)
            gzprintf(text, "%" PRId64 " %" PRId64 " ", row + 1,
                     (row + nonzero % row_length) % s->columns + 1);
        if (!form->pattern)
            gzprintf(text, "%.17g",
                     ldexp(ldexp((double)next_random(), -52) - 1, form->binary_exponent));
    }
    free(numbers);
}

static sample write_sample(FILE *file, const shape *form, int64_t entries)
{
    sample s = size_sample(form->kind, entries);
    (void)snprintf(s.path, sizeof s.path, "/proc/self/fd/%d", fileno(file));
    gzFile text = gzopen(s.path, form->gzipped ? "w1" : "wT");
    bench_check_code(!text, "gzopen");
    write_text(text, form, &s);
    s.text_bytes = (double)gztell(text);
    bench_check_code(gzclose(text), "writing a temporary file");
    return s;
}

static cost cost_so_far(void)
{
    struct rusage usage;
    bench_check_code(getrusage(RUSAGE_SELF, &usage), "getrusage");
    return (cost){(double)clock() / CLOCKS_PER_SEC, 1024.0 * (double)usage.ru_maxrss};
}

static cost read_sample(const sample *s)
{
    tv_market *file = NULL;
    tv_layout *layout = NULL;
    tv_csr csr;
    const cost before = cost_so_far();
    BENCH_TV(tv_market_open(&file, NULL, s->path, TV_MARKET_FINITE));
    BENCH_TV(tv_layout_create(&layout, NULL, s->rows));
    BENCH_TV(tv_market_read_csr(&csr, file, layout, TV_DOUBLE));
    const cost after = cost_so_far();
    bench_require(csr.row_starts[csr.rows] == s->nonzeros, "the nonzeros of a file");
    tv_csr_free(&csr);
    tv_layout_free(layout);
    tv_market_close(file);
    return (cost){after.seconds - before.seconds, after.peak_bytes - before.peak_bytes};
}

/* A process has one peak of memory, so each read gets its own. */
static cost read_in_child(const sample *s)
{
    cost *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bench_check_code(shared == MAP_FAILED, "mmap");
    bench_check_code(fflush(NULL), "fflush");
    malloc_trim(0);
    const pid_t child = fork();
    if (child == 0) {
        *shared = read_sample(s);
        _exit(0);
    }
    int status = 0;
    bench_check_code(child < 0 || waitpid(child, &status, 0) != child, "fork");
    bench_require(status == 0, "reading a file");
    const cost spent = *shared;
    bench_check_code(munmap(shared, sizeof *shared), "munmap");
    return spent;
}

/* The quickest of several reads. */
static cost measure(const bench *b, const shape *form, int64_t entries)
{
    FILE *file = tmpfile();
    bench_check_code(!file, "tmpfile");
    const sample s = write_sample(file, form, entries);
    cost best = {INFINITY, 0};
    for (int read = 0; read < READS; ++read) {
        const cost spent = read_in_child(&s);
        if (spent.seconds < best.seconds)
            best = spent;
    }
    bench_check_code(fclose(file), "fclose");
    bench_report(b, (measurement){form->name, TV_DOUBLE, s.rows, s.columns, 1e6 * best.seconds});
    const double speed = s.text_bytes / 1e6 / best.seconds;
    bench_summary("%" PRId64
                  " entries are read at %.0f MB of text a second, in %.0f bytes of memory each",
                  entries, speed, best.peak_bytes / (double)entries);
    bench_target(speed, 100, "MB of text a second");
    return best;
}

void bench_files(const bench *b)
{
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; ++k) {
        const cost small = measure(b, &shapes[k], SMALL_ENTRIES);
        const cost large = measure(b, &shapes[k], (int64_t)GROWTH * SMALL_ENTRIES);
        bench_limit(large.seconds / small.seconds, 1.5 * GROWTH,
                    "times the time for %d times the entries", GROWTH);
        bench_limit(large.peak_bytes / small.peak_bytes, 1.2 * GROWTH, "times the memory");
    }
}
