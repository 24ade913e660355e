/* hypre's Krylov methods, preconditioned by one cycle of BoomerAMG, on MPI_COMM_WORLD. */
#ifndef TOOLS_BENCH_PEERS_BOOMERAMG_H
#define TOOLS_BENCH_PEERS_BOOMERAMG_H

#include "tools/bench/groups/solution_time.h"

typedef enum boomer_settings { BOOMER_DEFAULTS, BOOMER_TUNED, BOOMER_SETTINGS } boomer_settings;

typedef struct boomer_system boomer_system;

/* Gives hypre the rows that this rank has in `posed`, which must outlive the result. */
boomer_system *boomer_system_create(const posed_system *posed);
void boomer_system_free(boomer_system *s);

/* Sets up a new solver, and solves from zero. */
solution_time boomer_solve(const boomer_system *s, boomer_settings settings);

/* This rank's rows of the latest solution, for free(). */
double *boomer_solution(const boomer_system *s);

#endif
