// Includes itself to define one function for each type.
#ifndef T
#define T int
#include "repeat.h"
#undef T
#define T float
#include "repeat.h"
#else
T __attribute__((overloadable)) twice(T x) { return 2 * x; }
#endif
