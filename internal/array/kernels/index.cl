// What the kernels that follow a buffer of indices share. x is outer by n by inner, and an index chooses among the n.
#define VIEW_PARAMS INDEX start, INDEX outer_step, INDEX step, INDEX inner_step
#define ELEMENT(o, at, i) x[(INDEX)(start + (o) * outer_step + (at) * step + (i) * inner_step)]

#ifdef GIVEN
// Returns n for an index out of range. The first work-item to meet one describes it in the alarm.
INLINE ulong checked(GIVEN given, ulong n, global ulong *alarm) {
  ulong at = given < 0 ? given + n : given;
  if (at < n) return at;
  if (atomic_cmpxchg((global uint *)alarm, 0, 1) == 0) alarm[1] = given, alarm[2] = given < 0, alarm[3] = n;
  return n;
}
#endif

// Runs BODY for each element e, of total, in a buffer that is outer by count by inner. o, j and i are its coordinates.
// PER_INDEX comes first, and may serve several that have the same j.
#if GROUP == 1
#define FOR_EACH(PER_INDEX, BODY)                                                      \
  INDEX e = GROUP_ID * TILE, end = e + part_within(total, e, TILE);                    \
  for (INDEX o = e / inner / count, j = e / inner % count, i = e % inner; e < end; i = 0) { \
    PER_INDEX;                                                                         \
    if (inner == 1) {                                                                  \
      BODY;                                                                            \
      e++;                                                                             \
    } else {                                                                           \
      for (INDEX stop = min(inner, i + (end - e)); i < stop; i++, e++) { BODY; }       \
    }                                                                                  \
    if (++j == count) j = 0, o++;                                                      \
  }
#else
#define FOR_EACH(PER_INDEX, BODY)                                                      \
  UNROLL for (uint k = 0; k < TILE / GROUP; k++) {                                     \
    INDEX e = (INDEX)GROUP_ID * TILE + k * GROUP + LOCAL_ID;                           \
    INDEX row = inner == 1 ? e : e / inner, i = e - row * inner, o = row < count ? 0 : row / count, j = row - o * count; \
    if (e < total) {                                                                   \
      PER_INDEX;                                                                       \
      BODY;                                                                            \
    }                                                                                  \
  }
#endif
