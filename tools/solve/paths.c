/* Checking the names of files before the solve, so that a typing error does not cost its result. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/solve/solve.h"

static tv_status check_input(const char *path)
{
    if (!path || access(path, F_OK) == 0)
        return TV_OK;
    return tv_fail(TV_ERROR_FILE, "cannot open %s: %s", path, strerror(errno));
}

tv_status check_inputs(const options *chosen)
{
    TRY(check_input(chosen->matrix_path));
    TRY(check_input(chosen->coordinates_path));
    TRY(check_input(chosen->near_null_path));
    TRY(check_input(chosen->null_space_path));
    return check_input(chosen->rhs_path);
}

/* A terminal can be both read and written, but a file cannot. */
static bool leads_to_input(const char *path, const char *input)
{
    struct stat written, read;
    return input && stat(path, &written) == 0 && stat(input, &read) == 0 &&
           S_ISREG(written.st_mode) && written.st_dev == read.st_dev &&
           written.st_ino == read.st_ino;
}

static tv_status check_output(const char *option, const char *path, const options *chosen)
{
    if (!path)
        return TV_OK;
    if (leads_to_input(path, chosen->matrix_path) || leads_to_input(path, chosen->rhs_path) ||
        leads_to_input(path, chosen->coordinates_path) ||
        leads_to_input(path, chosen->near_null_path) ||
        leads_to_input(path, chosen->null_space_path))
        return REFUSE("%s %s would replace an input file", option, path);
    return tv_output_check(path);
}

tv_status check_outputs(const options *chosen)
{
    TRY(check_output("--output", chosen->output_path, chosen));
    TRY(check_output("--history", chosen->history_path, chosen));
    if (tv_outputs_collide(chosen->output_path, chosen->history_path))
        return REFUSE("--output %s and --history %s are the same file", chosen->output_path,
                      chosen->history_path);
    return TV_OK;
}
