#ifndef TEST_FAULTS_TRANSPORTS_H
#define TEST_FAULTS_TRANSPORTS_H

#include "test/support/suite.h"

/* A case of sweeps.c, for the host back end. */
void each_transport_survives_a_fault(const fixture *f);

#endif
