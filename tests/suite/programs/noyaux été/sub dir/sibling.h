#ifndef SIBLING
#define SIBLING 3
#include "first.h"
#endif
