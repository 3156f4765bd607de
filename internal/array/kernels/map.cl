// Applies formulas to each element. The host writes PARAMS, DECLARE, LOAD, COMPUTE and STORE.
// A work-item holds HELD elements at a time, and k says which one is element i.
#define SPACE HELD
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
  // COMPUTE takes all the held elements at once. The last of them is repeated to fill a vector.
  for (ulong first = start, end = start + count; first < end; first += HELD) {
    long indices[HELD];
    if (first + HELD <= end) {
      UNROLL for (ulong k = 0, i = first; k < HELD; k++, i++) { indices[k] = i; LOAD }
    } else {
      UNROLL for (ulong k = 0, i = first; k < HELD; k++, i += i + 1 < end) { indices[k] = i; LOAD }
    }
    { const uint k = 0; COMPUTE }
    if (first + HELD <= end) {
      UNROLL for (ulong k = 0, i = first; k < HELD; k++, i++) { STORE }
    } else {
      UNROLL for (ulong k = 0, i = first; k < HELD; k++, i++) if (i < end) { STORE }
    }
  }
#endif
}
