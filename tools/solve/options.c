/* The command line. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/solve/solve.h"

enum { LARGEST_POISSON_SIDE = 1000000 };

void print_help(void)
{
    (void)fputs("Usage: tallvec-solve MATRIX.mtx[.gz] [OPTION]...\n"
                "  or:  tallvec-solve --poisson N [OPTION]...\n"
                "Solve a sparse linear system A x = b on GPUs or on the host. Start it with\n"
                "'mpirun -n P' to spread the rows over P ranks.\n"
                "\n"
                "The system:\n"
                "  --poisson N        the 7-point Laplacian on an N x N x N grid, with b = 1\n"
                "  --rhs B.mtx        right-hand sides, one per column (default: b = A * ones)\n"
                "  --null-space N     a file of vectors that a singular A takes to zero; or\n"
                "                     'constants', as for a pure Neumann problem\n"
                "\n"
                "The solver:\n"
                "  --method NAME      auto, cg, minres, bicgstab, gmres, fgmres or block-cg\n"
                "                     (default: auto, which starts with the likely fastest, and\n"
                "                     moves on if that fails)\n"
                "  --restart M        restart gmres after M iterations (default: 30)\n"
                "  --preconditioner NAME\n"
                "                     auto, none, jacobi, chebyshev, ilu, amg for algebraic\n"
                "                     multigrid, or lu for a sparse factorisation (default: auto)\n"
                "  --tolerance T      stop at |b - A x| <= T |b| (default: 1e-8; single: 1e-5);\n"
                "                     0 runs exactly --max-iterations steps\n"
                "  --absolute-tolerance T\n"
                "                     let |b - A x| <= T suffice too (default: 0)\n"
                "  --max-iterations K\n"
                "                     stop after K iterations (default: 10000)\n"
                "  --precision NAME   single or double (default: double)\n"
                "  --backend NAME     auto, cuda or host (default: auto, a GPU if there is one)\n"
                "  --reproducible     the same bits on any back end, thread count and rank count\n"
                "\n"
                "Multigrid, for systems with several unknowns to a node:\n"
                "  --block-size K     each node has K consecutive rows (default: 1)\n"
                "  --coordinates P.mtx\n"
                "                     for elasticity: a row for each node, with its x, y and z\n"
                "  --near-null V.mtx  up to 8 vectors that A takes nearly to zero, one per column\n"
                "\n"
                "Results:\n"
                "  --output X.mtx     write the solution as a Matrix Market array\n"
                "  --history H.csv    write the relative residual of each iteration\n"
                "  --json             print one JSON object instead of the summary\n"
                "  --verbose          add multigrid's levels, complexities, memory and time\n"
                "  -h, --help         print this help and exit\n"
                "  --version          print the version and exit\n"
                "\n"
                "An option may be shortened to any unique start, such as --precond, --tol or\n"
                "--max-iter.\n"
                "\n"
                "Exit status: 0 converged, 1 not converged or broken down, 2 bad input or usage,\n"
                "3 a system or device failure.\n",
                stdout);
}

/* Past every short option. */
enum {
    POISSON = 256,
    RHS,
    NULL_SPACE,
    METHOD,
    RESTART,
    PRECONDITIONER,
    TOLERANCE,
    ABSOLUTE_TOLERANCE,
    MAX_ITERATIONS,
    PRECISION,
    BACKEND,
    REPRODUCIBLE,
    BLOCK_SIZE,
    COORDINATES,
    NEAR_NULL,
    OUTPUT,
    HISTORY,
    JSON,
    VERBOSE,
    HELP,
    VERSION
};

static const struct option long_options[] = {
    {"poisson", required_argument, NULL, POISSON},
    {"rhs", required_argument, NULL, RHS},
    {"null-space", required_argument, NULL, NULL_SPACE},
    {"method", required_argument, NULL, METHOD},
    {"restart", required_argument, NULL, RESTART},
    {"preconditioner", required_argument, NULL, PRECONDITIONER},
    {"tolerance", required_argument, NULL, TOLERANCE},
    {"absolute-tolerance", required_argument, NULL, ABSOLUTE_TOLERANCE},
    {"max-iterations", required_argument, NULL, MAX_ITERATIONS},
    {"precision", required_argument, NULL, PRECISION},
    {"backend", required_argument, NULL, BACKEND},
    {"reproducible", no_argument, NULL, REPRODUCIBLE},
    {"block-size", required_argument, NULL, BLOCK_SIZE},
    {"coordinates", required_argument, NULL, COORDINATES},
    {"near-null", required_argument, NULL, NEAR_NULL},
    {"output", required_argument, NULL, OUTPUT},
    {"history", required_argument, NULL, HISTORY},
    {"json", no_argument, NULL, JSON},
    {"verbose", no_argument, NULL, VERBOSE},
    {"help", no_argument, NULL, HELP},
    {"version", no_argument, NULL, VERSION},
    /* These starts are shared, and go to the more usual option. */
    {"b", required_argument, NULL, BACKEND},
    {"v", no_argument, NULL, VERSION},
    {"ve", no_argument, NULL, VERSION},
    {"ver", no_argument, NULL, VERSION},
    {0},
};

/* NaN if the text is anything but one number. */
static double number_in(const char *text)
{
    char *end = NULL;
    const double number = strtod(text, &end);
    return end > text && *end == '\0' ? number : NAN;
}

static tv_status parse_whole(const char *name, const char *text, int64_t lowest, int64_t highest,
                             int64_t *whole)
{
    const double number = number_in(text);
    if (!(number >= (double)lowest && number <= (double)highest && number == floor(number)))
        return REFUSE("%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name,
                      lowest, highest, text);
    *whole = (int64_t)number;
    return TV_OK;
}

static tv_status parse_tolerance(const char *name, const char *text, double *tolerance)
{
    *tolerance = number_in(text);
    if (isfinite(*tolerance) && *tolerance >= 0)
        return TV_OK;
    return REFUSE("%s must be 0 or a positive number such as 1e-6, not '%s'", name, text);
}

static tv_status parse_precision(const char *text, bool *single)
{
    *single = strcasecmp(text, "single") == 0;
    if (*single || strcasecmp(text, "double") == 0)
        return TV_OK;
    return REFUSE("--precision must be single or double, not '%s'", text);
}

static tv_status as_option(const char *name, tv_status status)
{
    return status == TV_OK ? TV_OK : tv_fail(status, "%s: %s", name, last_cause());
}

/* Otherwise a forgotten name would swallow the next option. */
static tv_status parse_path(const char *name, const char *text, const char **path)
{
    *path = text;
    if (*text != '\0' && *text != '-')
        return TV_OK;
    return REFUSE("%s needs a file name, not '%s'", name, text);
}

static tv_status parse_null_space(const char *text, options *chosen)
{
    chosen->null_space_path = NULL;
    chosen->has_constant_null_space =
        strcasecmp(text, "constants") == 0 || strcasecmp(text, "constant") == 0;
    return chosen->has_constant_null_space
               ? TV_OK
               : parse_path("--null-space", text, &chosen->null_space_path);
}

static tv_status apply_option(int option, const char *text, options *chosen)
{
    switch (option) {
    case POISSON:
        return parse_whole("--poisson", text, 1, LARGEST_POISSON_SIDE, &chosen->poisson_side);
    case RHS:
        return parse_path("--rhs", text, &chosen->rhs_path);
    case NULL_SPACE:
        return parse_null_space(text, chosen);
    case METHOD:
        return as_option("--method", tv_method_from_name(text, &chosen->method));
    case RESTART:
        return parse_whole("--restart", text, 1, TV_MAX_RESTART, &chosen->restart);
    case PRECONDITIONER:
        return as_option("--preconditioner",
                         tv_preconditioner_from_name(text, &chosen->preconditioner));
    case TOLERANCE:
        return parse_tolerance("--tolerance", text, &chosen->tolerance);
    case ABSOLUTE_TOLERANCE:
        return parse_tolerance("--absolute-tolerance", text, &chosen->absolute_tolerance);
    case MAX_ITERATIONS:
        return parse_whole("--max-iterations", text, 0, INT64_C(1000000000000),
                           &chosen->max_iterations);
    case PRECISION:
        return parse_precision(text, &chosen->single);
    case BACKEND:
        return as_option("--backend", tv_backend_from_name(text, &chosen->backend));
    case REPRODUCIBLE:
        chosen->reproducible = true;
        return TV_OK;
    case BLOCK_SIZE:
        return parse_whole("--block-size", text, 1, TV_AMG_MAX_VECTORS, &chosen->block_size);
    case COORDINATES:
        return parse_path("--coordinates", text, &chosen->coordinates_path);
    case NEAR_NULL:
        return parse_path("--near-null", text, &chosen->near_null_path);
    case VERBOSE:
        chosen->verbose = true;
        return TV_OK;
    case OUTPUT:
        return parse_path("--output", text, &chosen->output_path);
    case HISTORY:
        return parse_path("--history", text, &chosen->history_path);
    case JSON:
        chosen->json = true;
        return TV_OK;
    default:
        chosen->action = option == VERSION ? SHOW_VERSION : SHOW_HELP;
        return TV_OK;
    }
}

/* `word` is the argument that getopt_long stopped at, if it is a long option. */
static tv_status refuse_option(int option, const char *word)
{
    if (option == ':')
        return REFUSE("%s needs a value", word);
    if (optopt >= POISSON)
        return REFUSE("'%s': this option takes no value", word);
    if (optopt != 0)
        return REFUSE("unknown option '-%c'; see --help", optopt);
    return REFUSE("unknown or ambiguous option '%s'; see --help", word);
}

static tv_status check_multigrid_options(const options *chosen)
{
    const bool has_any =
        chosen->block_size > 0 || chosen->coordinates_path || chosen->near_null_path;
    if (has_any && !may_use_multigrid(chosen))
        return REFUSE(
            "--block-size, --coordinates and --near-null need --preconditioner amg or auto");
    if (chosen->coordinates_path && chosen->near_null_path)
        return REFUSE("give either --coordinates or --near-null, not both");
    if (chosen->coordinates_path && (chosen->block_size == 1 || chosen->block_size > 3))
        return REFUSE("with --coordinates, --block-size must be 2 or 3, as the dimensions are");
    return TV_OK;
}

tv_status parse_options(int argc, char **argv, options *chosen)
{
    *chosen = (options){.method = TV_METHOD_AUTO,
                        .preconditioner = TV_PRECONDITIONER_AUTO,
                        .tolerance = -1,
                        .max_iterations = -1,
                        .restart = -1,
                        .backend = TV_BACKEND_AUTO};
    int option = 0;
    while ((option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1) {
        if (option == ':' || option == '?')
            return refuse_option(option, argv[optind - 1]);
        TRY(apply_option(option, optarg, chosen));
        if (chosen->action != SOLVE)
            return TV_OK;
    }
    chosen->matrix_path = argv[optind];
    if (!chosen->matrix_path && chosen->poisson_side == 0)
        return REFUSE("give a Matrix Market file or --poisson N; see --help");
    if (chosen->matrix_path && chosen->poisson_side > 0)
        return REFUSE("give either '%s' or --poisson, not both", chosen->matrix_path);
    if (argc > optind + 1)
        return REFUSE("'%s' is a second matrix file; right-hand sides go after --rhs",
                      argv[optind + 1]);
    return check_multigrid_options(chosen);
}
