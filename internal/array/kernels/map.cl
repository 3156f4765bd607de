// Applies formulas to each element. The host writes PARAMS, DECLARE, LOAD, COMPUTE and STORE.
// A work-item holds SPACE elements at a time, and k says which one is element i.
KERNEL map(PARAMS ulong n) {
  ulong start = GROUP_ID * (GROUP * ITEMS);
  uint count = part_within(n, start, GROUP * ITEMS);
  DECLARE
#if GROUP > 1
  // All loads come first, so that they are in flight together.
  UNROLL for (uint k = 0; k < HELD; k++) {
    ulong i = start + LOCAL_ID + k * GROUP;
    if (LOCAL_ID + k * GROUP < count) { LOAD }
  }
  UNROLL for (uint k = 0; k < HELD; k++) {
    ulong i = start + LOCAL_ID + k * GROUP;
    if (LOCAL_ID + k * GROUP < count) { COMPUTE STORE }
  }
#elif HELD == 1
  for (ulong i = start, k = 0; i < start + count; i++) { LOAD COMPUTE STORE }
#else
  // COMPUTE takes HELD elements at once. With a loop of its own, it leaves the other two to be vectorized.
  long indices[SPACE] = {0};
  for (ulong first = start; first < start + count; first += SPACE) {
    ulong size = part_within(start + count, first, SPACE);
    for (ulong k = 0, i = first; k < size; k++, i++) { indices[k] = i; LOAD }
    for (ulong k = 0; k < size; k += HELD) { COMPUTE }
    for (ulong k = 0, i = first; k < size; k++, i++) { STORE }
  }
#endif
}
