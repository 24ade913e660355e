/* Starting MPI, and sharing a node's cores and GPUs among its ranks. */
#include <omp.h>
#include <sched.h>
#include <stdlib.h>

#include "tools/solve/solve.h"

#if TV_HAVE_MPI

/* A rank takes its share of the cores that the node's ranks may use between them. */
static void limit_threads(const cpu_set_t *cores_of_all, int ranks_on_node)
{
    const int share = CPU_COUNT(cores_of_all) / ranks_on_node;
    if (ranks_on_node > 1 && !getenv("OMP_NUM_THREADS") && share < omp_get_max_threads())
        omp_set_num_threads(share > 0 ? share : 1);
}

/* MPI_COMM_WORLD's error handler ends the program if one of these calls fails. */
tv_status start_ranks(ranks *all)
{
    /* Without mpirun, Open MPI would start a daemon that only MPI_Comm_spawn needs. */
    (void)setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    /* MPI's survey of the node would start every OpenCL driver. PoCL takes a thread for each core,
     * and aborts if memory is too short for them. */
    (void)setenv("HWLOC_COMPONENTS", "-opencl", 0);
    int threading = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS)
        return tv_fail(TV_ERROR_MPI, "MPI did not start");
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        CPU_ZERO(&cores);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &all->rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &all->on_node);
    MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
    MPI_Comm_free(&node);
    limit_threads(&cores, all->on_node);
    return tv_comm_create(&all->comm, MPI_COMM_WORLD);
}

void end_ranks(ranks *all)
{
    tv_comm_free(all->comm);
    MPI_Finalize();
}

#else

tv_status start_ranks(ranks *all)
{
    all->on_node = 1;
    return TV_OK;
}

void end_ranks(ranks *all)
{
    (void)all;
}

#endif

tv_status create_context(tv_context **context, const ranks *all, tv_backend backend)
{
    const tv_status status =
        tv_context_create(context, backend, tv_comm_device(all->comm, backend));
    return tv_comm_agree(all->comm, status);
}
