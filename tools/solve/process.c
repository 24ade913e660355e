/* How the process ends: never by hanging, and never with a status that means something else. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "tools/solve/solve.h"

enum { BLAS_BUFFER_BYTES = 128 << 20 };

/* Open MPI 4.1 crashes in MPI_Init if it runs short. It takes about 120 MiB and 20 MiB. */
enum { MPI_ADDRESS_BYTES = 160 << 20, MPI_DATA_BYTES = 32 << 20 };

static bool is_capped, has_finished;

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static _Noreturn void give_up(const char *message)
{
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(EXIT_SYSTEM_FAILURE);
}

/* `ulimit -v` counts every mapping, and `ulimit -d` only those that can be written. */
static bool can_map(size_t bytes, int protection)
{
    // NOLINTBEGIN(bugprone-signal-handler): both are bare system calls
    void *trial = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
    // NOLINTEND(bugprone-signal-handler)
}

static void give_up_if_stuck(int number)
{
    (void)number;
    if (!can_map(BLAS_BUFFER_BYTES, PROT_WRITE))
        give_up(
            "tallvec-solve: too little memory to start. OpenBLAS takes 128 MiB for each thread: "
            "lower OMP_NUM_THREADS, or raise ulimit -v and -d\n");
}

/* While it is loaded, OpenBLAS asks for a buffer for each thread, and asks again for ever. So this
 * runs before any library's constructor, and has the loading watched by a timer of processor time.
 */
static void watch_loading(void)
{
    is_capped = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
    if (!is_capped)
        return;
    const struct timeval period = {.tv_usec = 300000};
    (void)signal(SIGPROF, give_up_if_stuck);
    (void)setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const at_loading)(void) = watch_loading;

/* GCC's OpenMP calls exit(1) if it cannot start a thread, and 1 would mean "not converged". */
static void correct_exit_status(void)
{
    if (!has_finished)
        give_up(is_capped ? "tallvec-solve: a library ended the run, probably for lack of memory; "
                            "see ulimit -v and -d\n"
                          : "tallvec-solve: a library ended the run\n");
}

/* LLVM's OpenMP aborts instead. */
static void end_on_abort(int number)
{
    (void)number;
    correct_exit_status();
}

void begin_process(void)
{
    (void)atexit(correct_exit_status);
    if (!is_capped)
        return;
    (void)signal(SIGABRT, end_on_abort);
    (void)setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    if (TV_HAVE_MPI &&
        !(can_map(MPI_ADDRESS_BYTES, PROT_NONE) && can_map(MPI_DATA_BYTES, PROT_WRITE)))
        give_up("tallvec-solve: too little memory to start MPI; see ulimit -v and -d\n");
}

/* An OpenBLAS with threads of its own waits for them at exit, and they may still be asking. */
int end_process(int exit_status)
{
    has_finished = true;
    if (is_capped) {
        (void)fflush(NULL);
        _exit(exit_status);
    }
    return exit_status;
}

static pthread_t main_thread;

/* The library holds back the main thread's signals while it puts a file in place, and the kernel
 * then gives them to a thread of OpenMP, MPI or CUDA. */
static void end_on_main_thread(int number)
{
    // NOLINTBEGIN(bugprone-signal-handler): POSIX allows these calls in a handler
    if (pthread_equal(pthread_self(), main_thread))
        (void)signal(number, SIG_DFL);
    (void)pthread_kill(main_thread, number);
    // NOLINTEND(bugprone-signal-handler)
}

void protect_results(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    main_thread = pthread_self();
    const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    for (size_t k = 0; k < sizeof endings / sizeof *endings; ++k)
        if (signal(endings[k], end_on_main_thread) == SIG_IGN)
            (void)signal(endings[k], SIG_IGN); /* as under nohup */
}
