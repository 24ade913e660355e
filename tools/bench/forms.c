#include "config.h"

#include "tools/bench/forms.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { FINALISTS = 2 };

/* The runner-up of the brief timing is raced too if it is within this factor of the fastest. */
static const double close_factor = 1.2;

/* The first PEER_CALL that has failed since the last form was added. */
static struct {
    int code;
    const char *call;
} refusal;

bool forms_note_code(int code, const char *call)
{
    if (code == 0)
        return true;
    if (refusal.code == 0) {
        refusal.code = code;
        refusal.call = call;
    }
#ifdef HAVE_CUDA
    (void)cudaGetLastError(); /* Otherwise the next launch would report this failure as its own. */
#endif
    return false;
}

bool forms_refused(void)
{
    return refusal.code != 0;
}

void forms_add(peer_forms *forms, peer_form form, const char *name_format, ...)
{
    bench_check_code(forms->count == MAX_FORMS, "adding a form");
    char *name = forms->names[forms->count];
    va_list arguments;
    va_start(arguments, name_format);
    (void)vsnprintf(name, FORM_NAME_BYTES, name_format, arguments);
    va_end(arguments);

    const contender candidate = {name, form.call, form.state};
    const bool right = !forms_refused() && forms->is_right(&candidate, forms->job);
    if (right && !forms_refused()) {
        forms->contenders[forms->count] = candidate;
        forms->added[forms->count] = form;
        ++forms->count;
        return;
    }
    if (forms_refused())
        printf("note: dropped %s: %.*s failed with code %d\n", name,
               (int)strcspn(refusal.call, "("), refusal.call, refusal.code);
    else
        printf("note: dropped %s: its result is wrong\n", name);
    refusal.code = 0;
    if (form.release)
        form.release(form.state);
}

static int by_time(const void *left, const void *right)
{
    const double a = (*(contender *const *)left)->microseconds;
    const double b = (*(contender *const *)right)->microseconds;
    return (a > b) - (a < b);
}

/* Sorts the forms into `ranking` by a brief timing, and gives the number that are worth a race. */
static int choose_finalists(peer_forms *forms, contender *ranking[MAX_FORMS])
{
    double best = INFINITY;
    for (int k = 0; k < forms->count; ++k) {
        ranking[k] = &forms->contenders[k];
        if (forms->count > 1)
            ranking[k]->microseconds = bench_estimate(forms->b, ranking[k], best);
        best = fmin(best, ranking[k]->microseconds);
    }
    qsort(ranking, (size_t)forms->count, sizeof(contender *), by_time);
    int finalists = 0;
    while (finalists < FINALISTS && finalists < forms->count &&
           ranking[finalists]->microseconds <= close_factor * best)
        ++finalists;
    return finalists;
}

void forms_race(peer_forms *forms, contender *ours, int count)
{
    contender *ranking[MAX_FORMS];
    const int finalists = choose_finalists(forms, ranking);
    contender *field = bench_allocate(count + finalists, sizeof *field);
    for (int k = 0; k < count; ++k)
        field[k] = ours[k];
    for (int k = 0; k < finalists; ++k)
        field[count + k] = *ranking[k];
    bench_race(forms->b, field, count + finalists);
    bench_check_code(refusal.code, refusal.call);

    const int steps = forms->steps > 0 ? forms->steps : 1;
    for (int k = 0; k < count; ++k)
        ours[k].microseconds = field[k].microseconds / steps;
    for (int k = 0; k < finalists; ++k)
        ranking[k]->microseconds = field[count + k].microseconds;
    for (int k = 0; k < forms->count; ++k)
        forms->contenders[k].microseconds /= steps;
    qsort(ranking, (size_t)finalists, sizeof(contender *), by_time);
    forms->fastest = finalists > 0 ? ranking[0] : NULL;
    free(field);
}

double forms_report(const peer_forms *forms, measurement m)
{
    m.peer = forms->fastest;
    bench_report(forms->b, m);
    for (int k = 0; k < forms->count && forms->b->lists_forms; ++k)
        bench_report_form(&forms->contenders[k], forms->added[k].is_plain, m.microseconds);
    return bench_speed_up(m);
}

speed_ups forms_speed_ups(const peer_forms *forms, double our_microseconds)
{
    const double best = forms->fastest ? forms->fastest->microseconds : NAN;
    double plain = NAN;
    for (int k = 0; k < forms->count; ++k)
        if (forms->added[k].is_plain)
            plain = fmin(plain, forms->contenders[k].microseconds);
    return (speed_ups){.over_best = best / our_microseconds,
                       .over_plain = plain / our_microseconds};
}

void forms_clear(peer_forms *forms)
{
    for (int k = 0; k < forms->count; ++k)
        if (forms->added[k].release)
            forms->added[k].release(forms->contenders[k].state);
    forms->count = 0;
    forms->fastest = NULL;
}
