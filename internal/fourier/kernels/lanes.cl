// On a CPU, a VALUE holds the same point of LANES lines.
#define EACH_LANE(z) (VALUE)(z, z, z, z, z, z, z, z)

INLINE VALUE times_i(VALUE a) { return a.s1032547698badcfe * EACH_LANE((COMPLEX)(-1, 1)); }
INLINE VALUE times(VALUE a, COMPLEX w) { return a * w.x + times_i(a) * w.y; }
INLINE VALUE lane_product(VALUE a, VALUE b) { return a * b.s0022446688aaccee + times_i(a) * b.s1133557799bbddff; }
