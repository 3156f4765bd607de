#ifndef FIRST_H
#define FIRST_H
#include "sibling.h"
#include <shared.h>
int first(void) { return 100; }
#endif
