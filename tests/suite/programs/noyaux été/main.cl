#include "sub dir/first.h"
#include <shared.h>
#include "inc/../inc/shared.h"

kernel void answer(global int *out) { out[0] = first() + shared() + SIBLING; }
