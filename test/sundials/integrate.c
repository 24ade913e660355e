/* CVODE's part of fortran.f90. It is in C because Debian leaves out SUNDIALS's module files. */
#include <cvode/cvode.h>
#include <stdbool.h>

#if SUNDIALS_VERSION_MAJOR < 7
#define SUN_COMM_NULL NULL
#endif

SUNContext new_suncontext(void);
bool integrate_and_free(SUNContext suncontext, N_Vector y, SUNMatrix matrix, SUNLinearSolver solver,
                        CVRhsFn derivative, CVLsJacFn jacobian);

/* NULL unless SUNDIALS is in double precision, as the Fortran functions are. */
SUNContext new_suncontext(void)
{
    SUNContext suncontext = NULL;
#ifdef SUNDIALS_DOUBLE_PRECISION
    (void)SUNContext_Create(SUN_COMM_NULL, &suncontext);
#endif
    return suncontext;
}

/* From t = 0 to 1. */
bool integrate_and_free(SUNContext suncontext, N_Vector y, SUNMatrix matrix, SUNLinearSolver solver,
                        CVRhsFn derivative, CVLsJacFn jacobian)
{
    void *cvode = CVodeCreate(CV_BDF, suncontext);
    sunrealtype t = 0;
    const bool succeeded = CVodeInit(cvode, derivative, 0, y) == CV_SUCCESS &&
                           CVodeSetLinearSolver(cvode, solver, matrix) == CV_SUCCESS &&
                           CVodeSetJacFn(cvode, jacobian) == CV_SUCCESS &&
                           CVodeSStolerances(cvode, 1e-7F, 1e-9F) == CV_SUCCESS &&
                           CVode(cvode, 1, y, &t, CV_NORMAL) == CV_SUCCESS;
    CVodeFree(&cvode);
    SUNLinSolFree(solver);
    SUNMatDestroy(matrix);
    N_VDestroy(y);
    SUNContext_Free(&suncontext);
    return succeeded;
}
