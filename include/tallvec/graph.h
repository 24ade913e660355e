/* Graphs: a sequence of calls, recorded once and replayed with one launch. */
#ifndef TALLVEC_GRAPH_H
#define TALLVEC_GRAPH_H

#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_graph tv_graph;

/* From here to tv_graph_end, the context's work is checked and recorded instead of run. A call that
 * would wait, allocate, or use another queue fails with TV_ERROR_RECORDING, and the recording goes
 * on. Kernels that the caller launches on tv_queue_stream, asked for after this call, are recorded
 * too. The recording holds the context, so end it even on the way out after a failure. Other
 * contexts may do anything meanwhile, but the program's own cudaDeviceSynchronize, from any thread,
 * fails and makes tv_graph_end fail: that is CUDA's rule for a stream capture. */
tv_status tv_graph_begin(tv_context *context);

/* Ends the recording, also when it fails, unless an argument is NULL. The graph keeps the
 * multivectors, index lists and matrices that it uses alive; memory given by pointer, wrapped
 * memory included, must outlive it. */
tv_status tv_graph_end(tv_graph **graph, tv_context *context);

/* Queues the recorded work on the context's current queue. Constants are as recorded; multivectors
 * and per-column coefficients are read afresh. The graph uses the scratch memory of the queue that
 * recorded it, so that must be the current one. */
tv_status tv_graph_replay(tv_graph *graph);

void tv_graph_free(tv_graph *graph);

TV_END_DECLARATIONS

#endif
