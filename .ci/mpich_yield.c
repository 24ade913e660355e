/* Debian's MPICH waits by polling UCX without pause, so with more ranks than cores every message
 * costs a time slice. Preloaded, this gives the core away after a poll that found nothing. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker);

unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*poll_ucx)(void *);
    if (!poll_ucx)
        poll_ucx = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = poll_ucx(worker);
    if (events == 0)
        (void)sched_yield();
    return events;
}
