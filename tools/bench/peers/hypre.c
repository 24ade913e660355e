/* tallvec-bench-hypre: multigrid's time to solution on the host, beside that of hypre's BoomerAMG.
 * Both have the same ranks, with one thread each. */
#include "config.h"

#ifdef HAVE_HYPRE
#include <HYPRE_utilities.h>
#include <getopt.h>
#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bench/host_copy.h"
#include "tools/bench/peers/boomeramg.h"

enum { DEFAULT_RUNS = 3, MOST_RUNS = 99, MOST_DIVISOR = 4096 };

static const char *const peer_names[] = {
    [BOOMER_DEFAULTS] = "BoomerAMG (defaults)", [BOOMER_TUNED] = "BoomerAMG (tuned)"};

typedef struct options {
    int divisor, runs;
    bool wanted[SYSTEMS];
} options;

static _Noreturn void finish(int status)
{
    BENCH_CALL(MPI_Finalize());
    exit(status);
}

static _Noreturn void refuse(const char *subject, const char *problem)
{
    if (opterr)
        (void)fprintf(stderr, "tallvec-bench-hypre: %s: %s\n", subject, problem);
    finish(EXIT_USAGE);
}

static void print_help(void)
{
    printf("Usage: mpirun -n RANKS tallvec-bench-hypre [--divide N] [--runs N] [--targets] "
           "[SYSTEM...]\n"
           "Times multigrid's set-up and solve on the host, beside hypre's BoomerAMG.\n\n"
           "  --divide N   give each system about 1/N of its rows, for N up to %d (1)\n"
           "  --runs N     report the median of N warm runs, up to %d (%d)\n"
           "  --targets    for maintainers: also compare the figures with the project's targets\n\n"
           "Systems (all, if none is named; a family, such as poisson, names each of its own):\n",
           MOST_DIVISOR, MOST_RUNS, DEFAULT_RUNS);
    for (int k = 0; k < SYSTEMS; ++k)
        printf("  %s-%" PRId64 "\n", family_name(system_shapes[k].family), system_shapes[k].side);
}

static int parse_count(const char *option, const char *text, int most)
{
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1 || count > most)
        refuse(option, "give a whole number from 1 to the limit that --help tells");
    return (int)count;
}

static void choose_systems(options *chosen, const char *word)
{
    bool is_known = false;
    for (int k = 0; k < SYSTEMS; ++k) {
        const char *family = family_name(system_shapes[k].family);
        char name[32];
        (void)snprintf(name, sizeof name, "%s-%" PRId64, family, system_shapes[k].side);
        if (strcmp(word, family) == 0 || strcmp(word, name) == 0)
            chosen->wanted[k] = is_known = true;
    }
    if (!is_known)
        refuse(word, "no such system; --help lists them");
}

static options parse(int argc, char **argv)
{
    static const struct option known[] = {{"divide", required_argument, NULL, 'd'},
                                          {"runs", required_argument, NULL, 'r'},
                                          {"targets", no_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    options chosen = {.divisor = 1, .runs = DEFAULT_RUNS};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'd') {
            chosen.divisor = parse_count("--divide", optarg, MOST_DIVISOR);
        } else if (option == 'r') {
            chosen.runs = parse_count("--runs", optarg, MOST_RUNS);
        } else if (option == 't') {
            bench_show_targets();
        } else {
            if (option == 'h')
                print_help();
            finish(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    for (int k = 0; k < SYSTEMS; ++k)
        chosen.wanted[k] = optind == argc;
    for (int k = optind; k < argc; ++k)
        choose_systems(&chosen, argv[k]);
    return chosen;
}

static double of_slowest_rank(double microseconds)
{
    BENCH_CALL(MPI_Allreduce(MPI_IN_PLACE, &microseconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
    return microseconds;
}

/* Whether the ranks' parts, which it frees, make a solution. */
static bool parts_are_solution(const posed_system *p, double *part)
{
    const int64_t rows = p->system->m.rows;
    double *x = bench_allocate(rows, sizeof *x);
    memcpy(x + p->first_row, part, (size_t)tv_multivec_rows(p->x) * sizeof *x);
    BENCH_CALL(MPI_Allreduce(MPI_IN_PLACE, x, (int)rows, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
    const bool is_right = is_solution(p->system, x);
    free(x);
    free(part);
    return is_right;
}

static solution_time our_solve(posed_system *p)
{
    const solution_time t = time_solve(p, time_setup(p, TV_PRECONDITIONER_AMG));
    bench_require(t.converged && parts_are_solution(p, bench_download(p->x)), p->system->name);
    return t;
}

/* Tries each once, and gives the faster of those whose answer is right. */
static boomer_settings choose_settings(const posed_system *p, const boomer_system *theirs)
{
    boomer_settings best = BOOMER_DEFAULTS;
    double least = INFINITY;
    for (boomer_settings settings = 0; settings < BOOMER_SETTINGS; ++settings) {
        const solution_time t = boomer_solve(theirs, settings);
        const bool is_right = parts_are_solution(p, boomer_solution(theirs));
        printf("note: %s on %s: %.0f + %.0f us and %" PRId64 " iterations%s\n",
               peer_names[settings], p->system->name, t.setup, t.solve, t.iterations,
               is_right ? "" : ", but its result is wrong");
        if (is_right && total_time(t) < least) {
            least = total_time(t);
            best = settings;
        }
    }
    bench_require(least < INFINITY, "BoomerAMG's solution");
    return best;
}

/* The ranks share out whole nodes. */
static tv_layout *layout_for(tv_comm *comm, const linear_system *system)
{
    const int64_t block = system->coordinates ? ELASTIC_DIMENSIONS : 1;
    const int64_t nodes = system->m.rows / block;
    const int64_t rank = tv_comm_rank(comm), ranks = tv_comm_size(comm);
    const int64_t own_nodes = nodes * (rank + 1) / ranks - nodes * rank / ranks;
    tv_layout *layout = NULL;
    BENCH_TV(tv_layout_create(&layout, comm, block * own_nodes));
    return layout;
}

/* Gives the speed-up. */
static double race(const bench *b, tv_comm *comm, system_shape shape, int runs)
{
    linear_system system = linear_system_create(shape);
    tv_layout *layout = layout_for(comm, &system);
    posed_system p = posed_system_create(b, &system, layout);
    boomer_system *theirs = boomer_system_create(&p);
    const boomer_settings settings = choose_settings(&p, theirs);
    (void)our_solve(&p);

    solution_time our_runs[MOST_RUNS], their_runs[MOST_RUNS];
    for (int k = 0; k < runs; ++k) {
        their_runs[k] = boomer_solve(theirs, settings);
        our_runs[k] = our_solve(&p);
    }
    const solution_time ours = median_time(our_runs, runs), peers = median_time(their_runs, runs);
    const double speed_up = report_solution_time(&p, ours, peer_names[settings], peers);
    bench_target(speed_up, 0.8, "that total against BoomerAMG");

    boomer_system_free(theirs);
    posed_system_free(&p);
    tv_layout_free(layout);
    linear_system_free(&system);
    return speed_up;
}

int main(int argc, char **argv)
{
    omp_set_num_threads(1);
    BENCH_CALL(MPI_Init(&argc, &argv));
    int rank = 0;
    BENCH_CALL(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    opterr = rank == 0; /* the others keep quiet */
    if (rank > 0)
        bench_check_code(!freopen("/dev/null", "w", stdout), "freopen");
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    const options chosen = parse(argc, argv);

    bench b = {.group = "multigrid", .agree_on_time = of_slowest_rank};
    tv_comm *comm = NULL;
    BENCH_CALL(HYPRE_Init());
    BENCH_TV(tv_comm_create(&comm, MPI_COMM_WORLD));
    BENCH_TV(tv_context_create(&b.context, TV_BACKEND_HOST, 0));
    bench_begin_table(&b);
    double product = 1;
    int count = 0;
    for (int k = 0; k < SYSTEMS; ++k) {
        if (!chosen.wanted[k])
            continue;
        product *= race(&b, comm, divided_shape(system_shapes[k], chosen.divisor), chosen.runs);
        ++count;
    }
    const double mean = pow(product, 1.0 / count);
    bench_summary("with mpirun -n %d, set-up plus solve is %.2f times as fast as BoomerAMG's, in "
                  "the geometric mean",
                  tv_comm_size(comm), mean);
    bench_target(mean, 1.5, "that mean");
    tv_context_free(b.context);
    tv_comm_free(comm);
    BENCH_CALL(HYPRE_Finalize());
    finish(EXIT_SUCCESS);
}
#endif
