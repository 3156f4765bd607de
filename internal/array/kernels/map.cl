// Applies formulas to each element. The host writes PARAMS, DECLARE, LOAD and COMPUTE.
KERNEL map(PARAMS ulong n) {
  ulong start = GROUP_ID * (GROUP * ITEMS);
  DECLARE
#if GROUP == 1
  uint count = part_within(n, start, ITEMS);
  for (ulong i = start; i < start + count; i++) {
    LOAD(0)
    COMPUTE(0)
  }
#else
  uint count = part_within(n, start, GROUP * ITEMS);
  // All loads come first, so that they are in flight together.
  UNROLL for (uint k = 0; k < ITEMS; k++) {
    ulong i = start + LOCAL_ID + k * GROUP;
    if (LOCAL_ID + k * GROUP < count) { LOAD(k) }
  }
  UNROLL for (uint k = 0; k < ITEMS; k++) {
    ulong i = start + LOCAL_ID + k * GROUP;
    if (LOCAL_ID + k * GROUP < count) { COMPUTE(k) }
  }
#endif
}
