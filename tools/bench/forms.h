/* A peer's forms: the ways in which another library can do a job. Each is checked as it is added,
 * and the fastest stands for the peer. */
#ifndef TOOLS_BENCH_FORMS_H
#define TOOLS_BENCH_FORMS_H

#include "tools/bench/bench.h"

enum { MAX_FORMS = 32, FORM_NAME_BYTES = 96 };

typedef struct peer_form {
    void (*call)(void *state);
    void *state;
    void (*release)(void *state); /* frees the state, or is NULL */
    bool is_plain;                /* the call that most programs make, untuned */
} peer_form;

/* Our speed-ups over a peer's fastest form, and over its fastest plain one. */
typedef struct speed_ups {
    double over_best, over_plain;
} speed_ups;

/* The caller sets the fields up to `steps` and zeroes the rest. It must not be copied later. */
typedef struct peer_forms {
    const bench *b;
    bool (*is_right)(const contender *form, void *job); /* runs the form, and judges its result */
    void *job;
    int steps; /* the iterations of a solve, by which times are divided; 0 for anything else */

    int count;
    contender contenders[MAX_FORMS];
    peer_form added[MAX_FORMS];
    char names[MAX_FORMS][FORM_NAME_BYTES];
    const contender *fastest; /* set by forms_race; NULL if there is no form */
} peer_forms;

/* Wraps a call that a form makes, or that prepares it, to a library whose success is 0. Gives
 * whether it succeeded. A failure does not end the run: the next forms_add drops its form. */
#define PEER_CALL(call) forms_note_code((int)(call), #call)
bool forms_note_code(int code, const char *call);

/* Whether one has failed since the last form was added. */
bool forms_refused(void);

/* Takes over the form's state. If a PEER_CALL has failed since the last form was added, or if the
 * result is wrong, the form is released and a note is printed. */
void forms_add(peer_forms *forms, peer_form form, const char *name_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Times every form briefly, and then races the two fastest against our `count` contenders. */
void forms_race(peer_forms *forms, contender *ours, int count);

/* Reports m with the fastest form as its peer. Gives the speed-up, or NaN if there is no form. */
double forms_report(const peer_forms *forms, measurement m);

/* After the race. Each is NaN if there is no such form. */
speed_ups forms_speed_ups(const peer_forms *forms, double our_microseconds);

/* Releases all forms. Others may be added afterwards. */
void forms_clear(peer_forms *forms);

#endif
