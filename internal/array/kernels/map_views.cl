// map.cl for views that are strided or repeated. LOAD and STORE say IN_VIEW(view, statement),
// where the statement moves element k, which lies at offset. If the formula uses i, that is the last view.
#if USES_INDEX
#define LOAD_INDEX IN_VIEW(VIEWS - 1, indices[k] = walk->start[VIEWS - 1] + offset)
#else
#define LOAD_INDEX
#endif

#if GROUP > 1
#define IN_VIEW(view, statement) { int offset = at[k][view]; statement; }
#else
// Unrolling these loops slows the build, and gains nothing.
#define ONE_COPY _Pragma("clang loop interleave(disable) unroll(disable)")
#define IN_VIEW(view, statement) { \
    long k = e - block, last = k + run, offset = at[0][view]; \
    if (STEP(view) == 1 && run >= 8) ONE_COPY for (; k < last; k++, offset++) statement; \
    else if (STEP(view) == 0 && run >= 8) ONE_COPY for (; k < last; k++) statement; \
    else _Pragma("clang loop vectorize(disable) unroll(disable)") for (; k < last; k++, offset += STEP(view)) statement; \
  }
#endif

KERNEL map_views(PARAMS WALK_PARAMS) {
  UNPACK_WALK
  DECLARE
  long indices[SPACE] = {0};
  uint first = (uint)GROUP_ID * (GROUP * ITEMS), end = first + part_within(walk->count, first, GROUP * ITEMS);
#if GROUP > 1
  int at[HELD][VIEWS];
  first += LOCAL_ID;
  locate(walk, first, at);
  // All loads come first, so that they are in flight together.
  EACH(k, HELD) if (first + k * GROUP < end) { LOAD_INDEX LOAD }
  EACH(k, HELD) if (first + k * GROUP < end) { long i = USES_INDEX ? indices[k] : 0; COMPUTE STORE }
#else
  // Elements are gathered a block at a time, so that the formula is vectorized however short the rows are.
  for (uint block = first; block < end; block += SPACE) {
    uint count = part_within(end, block, SPACE);
    EACH_RUN(block, block + count, LOAD_INDEX LOAD)
    for (long k = 0; k < count; k += HELD) { long i = USES_INDEX ? indices[k] : 0; COMPUTE }
    EACH_RUN(block, block + count, STORE)
  }
#endif
}
