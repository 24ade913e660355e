/* tallvec-bench: the command line. */
#include "config.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tallvec/output.h>

#include "tools/bench/bench.h"
#include "tools/bench/ranges.h"

#ifdef HAVE_CUDA
#include "tools/bench/peers/gpu.h"
#endif

static const struct {
    const char *name;
    void (*run)(const bench *b);
    const char *subject;
} groups[] = {
    {"columns", bench_columns, "dot, nrm2, asum, amax and axpby"},
    {"integrators", bench_integrators, "linear combinations, weighted norms, extremes and tests"},
    {"psblas", bench_psblas, "what the PSBLAS routines add, and their allocation"},
    {"transfers", bench_transfers, "copies to, from and on the device"},
    {"dense", bench_dense, "gemv, gemm and geam"},
    {"blocks", bench_blocks, "Gram matrices, updates, fused forms and orthonormalisation"},
    {"solvers", bench_solvers, "the sparse product and CG"},
    {"methods", bench_methods, "BiCGStab and GMRES"},
    {"multigrid", bench_multigrid, "the time to solution of seven systems, beside Jacobi's"},
    {"ilu", bench_ilu, "the time to solution with ILU, beside Jacobi's and cuSPARSE's"},
    {"assembly", bench_assembly,
     "making matrices and giving them new values, from a CSR and from triplets"},
    {"reproducible", bench_reproducible, "dot, nrm2 and CG in the reproducible mode"},
    {"files", bench_files, "reading Matrix Market files, by processor time and peak memory"},
};
enum { GROUPS = sizeof groups / sizeof *groups };

typedef struct options {
    tv_backend backend;
    const char *csv_path;
    int runs;
    bool small, lists_forms;
    bool wanted[GROUPS];
} options;

static void print_help(void)
{
    printf("Usage: tallvec-bench [--backend B] [--csv FILE] [--repeat N] [--forms] [--small]\n"
           "                     [--targets] [GROUP...]\n"
           "Checks tallvec's operations, then times them beside their peers.\n\n"
           "  --backend B   auto, cuda or host (auto)\n"
           "  --csv FILE    also write the measurements there\n"
           "  --repeat N    run the groups N times, and end with the range of each figure\n"
           "  --forms       list every form in which a peer was tried, not just the fastest\n"
           "  --small       make the checks on small shapes; the figures then mean nothing\n"
           "  --targets     for maintainers: also compare the figures with the project's targets\n"
           "  --help, --version\n\n"
           "Groups (all, if none is named):\n");
    for (int g = 0; g < GROUPS; ++g)
        printf("  %-13s %s\n", groups[g].name, groups[g].subject);
    printf("\nExit status: 0 done, 1 a wrong result, 2 bad usage, 3 a system or device failure.\n");
}

static _Noreturn void stop(int status, const char *subject, const char *problem)
{
    (void)fprintf(stderr, "tallvec-bench: %s: %s\n", subject, problem);
    exit(status);
}

static int parse_runs(const char *text)
{
    char *end = NULL;
    const long runs = strtol(text, &end, 10);
    if (*end != '\0' || runs < 1 || runs > INT_MAX)
        stop(EXIT_USAGE, "--repeat", "give a whole number of runs, from 1 up");
    return (int)runs;
}

static options parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"backend", required_argument, NULL, 'b'},
        {"csv", required_argument, NULL, 'c'},
        {"repeat", required_argument, NULL, 'r'},
        {"forms", no_argument, NULL, 'f'},
        {"small", no_argument, NULL, 's'},
        {"targets", no_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {NULL, 0, NULL, 0},
    };
    options chosen = {TV_BACKEND_AUTO, .runs = 1};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'b') {
            if (tv_backend_from_name(optarg, &chosen.backend) != TV_OK)
                stop(EXIT_USAGE, "--backend", tv_last_error());
        } else if (option == 'c') {
            chosen.csv_path = optarg;
        } else if (option == 'r') {
            chosen.runs = parse_runs(optarg);
        } else if (option == 'f') {
            chosen.lists_forms = true;
        } else if (option == 's') {
            chosen.small = true;
        } else if (option == 't') {
            bench_show_targets();
        } else {
            if (option == 'h')
                print_help();
            if (option == 'v')
                printf("tallvec-bench %s\n", tv_version());
            exit(option == '?' ? EXIT_USAGE : EXIT_SUCCESS);
        }
    }
    for (int g = 0; g < GROUPS; ++g)
        chosen.wanted[g] = optind == argc;
    for (int k = optind; k < argc; ++k) {
        int g = 0;
        while (g < GROUPS && strcmp(argv[k], groups[g].name) != 0)
            ++g;
        if (g == GROUPS)
            stop(EXIT_USAGE, argv[k], "no such group; --help lists them");
        chosen.wanted[g] = true;
    }
    return chosen;
}

typedef struct copy {
    const bench *b;
    char *source, *target;
    int64_t bytes;
} copy;

/* The yardstick is the platform's own copy, not ours. */
static void run_copy(void *state)
{
    const copy *c = state;
#ifdef HAVE_CUDA
    if (c->b->on_gpu) {
        BENCH_CALL(cudaMemcpyAsync(c->target, c->source, (size_t)c->bytes, cudaMemcpyDefault, 0));
        return;
    }
#endif
    const int64_t piece = bench_size(c->b, 1 << 22);
#pragma omp parallel for
    for (int64_t at = 0; at < c->bytes; at += piece)
        memcpy(c->target + at, c->source + at, (size_t)piece);
}

static double measure_copy_bandwidth(const bench *b)
{
    const int64_t rows = bench_size(b, b->on_gpu ? 1 << 27 : 1 << 25);
    tv_multivec *x = bench_random(b, TV_DOUBLE, rows, 1), *y = bench_random(b, TV_DOUBLE, rows, 1);
    copy c = {b, tv_multivec_data(x), tv_multivec_data(y), rows * (int64_t)sizeof(double)};
    const double microseconds = bench_time(b, run_copy, &c);
    tv_multivec_free(x);
    tv_multivec_free(y);
    return 2.0 * (double)c.bytes / microseconds;
}

static void run_groups(bench *b, const void *argument)
{
    const options *chosen = argument;
    for (int g = 0; g < GROUPS; ++g) {
        if (!chosen->wanted[g])
            continue;
        b->group = groups[g].name;
        bench_begin_table(b);
        groups[g].run(b);
    }
}

/* Only a complete run takes the place of an older file. */
static void save_csv(const char *path, const char *text)
{
    tv_output *output = NULL;
    BENCH_TV(tv_output_open(&output, path));
    BENCH_TV(tv_output_write(output, text));
    BENCH_TV(tv_output_commit(output));
    tv_output_free(output);
}

int main(int argc, char **argv)
{
    const options chosen = parse(argc, argv);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);

    bench b = {.small = chosen.small, .lists_forms = chosen.lists_forms};
    tv_device_info device;
    BENCH_TV(tv_context_create(&b.context, chosen.backend, 0));
    BENCH_TV(tv_device_describe(chosen.backend, 0, &device));
    b.on_gpu = device.backend == TV_BACKEND_CUDA;
    /* The PSBLAS routines have only this to go by. */
    bench_check_code(setenv("TALLVEC_BACKEND", tv_backend_name(device.backend), 1), "setenv");

    char *csv_text = NULL;
    size_t csv_bytes = 0;
    if (chosen.csv_path) {
        BENCH_TV(tv_output_check(chosen.csv_path));
        (void)signal(SIGPIPE, SIG_IGN); /* the file is wanted even if the table has no reader */
        b.csv = open_memstream(&csv_text, &csv_bytes);
        if (!b.csv)
            stop(EXIT_SYSTEM_FAILURE, chosen.csv_path, strerror(errno));
        bench_begin_csv(&b);
    }
    b.copy_bytes_per_microsecond = measure_copy_bandwidth(&b);
    printf("tallvec %s on %s (%d %s); a copy moves %.0f GB/s, read plus written\n", tv_version(),
           device.name, device.multiprocessors, b.on_gpu ? "multiprocessors" : "threads",
           b.copy_bytes_per_microsecond / 1e3);

#ifdef HAVE_CUDA
    b.gpu = b.on_gpu ? peer_gpu_create(b.context) : NULL;
#endif
    ranges_repeat(&b, chosen.runs, run_groups, &chosen);
#ifdef HAVE_CUDA
    if (b.gpu)
        peer_gpu_free(b.gpu);
#endif
    if (b.csv && (ferror(b.csv) || fclose(b.csv) != 0))
        stop(EXIT_SYSTEM_FAILURE, chosen.csv_path, strerror(errno));
    if (b.csv)
        save_csv(chosen.csv_path, csv_text);
    free(csv_text);
    tv_context_free(b.context);
    return EXIT_SUCCESS;
}
