/* How the process may end. */
#include <pthread.h>
#include <signal.h>

#include "tools/solve/solve.h"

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
