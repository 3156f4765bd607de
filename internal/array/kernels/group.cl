// Sums over the work-items of a group. ZERO is -0 for floats, which leaves every value as it is.
#define WARP 32
#define WARPS (GROUP / WARP)

#if INLINE_PTX

typedef union { ACC value; uint words[sizeof(ACC) / 4]; } Words;

// The value of the lane that is distance below, or ZERO if there is none.
INLINE ACC from_below(ACC value, uint distance) {
  Words moved = {value};
  UNROLL for (uint w = 0; w < sizeof(ACC) / 4; w++)
    __asm__ volatile("shfl.sync.up.b32 %0, %0, %1, 0, -1;" : "+r"(moved.words[w]) : "r"(distance));
  return LOCAL_ID % WARP >= distance ? moved.value : ZERO;
}

INLINE ACC warp_scan(ACC value) {
  UNROLL for (uint distance = 1; distance < WARP; distance *= 2) value += from_below(value, distance);
  return value;
}

// Returns the sum of the values of earlier work-items. space has GROUP elements.
INLINE ACC group_scan(ACC value, local ACC *space, ACC *total) {
  uint warp = LOCAL_ID / WARP;
  ACC through = warp_scan(value), before = from_below(through, 1), sum = ZERO;
  if (LOCAL_ID % WARP == WARP - 1) space[warp] = through;
  SYNC_GROUP();
  UNROLL for (uint w = 0; w < WARPS; w++) {
    if (w == warp) before += sum;
    sum += space[w];
  }
  *total = sum;
  return before;
}

#else

INLINE ACC group_scan(ACC value, local ACC *space, ACC *total) {
  uint id = LOCAL_ID;
  space[id] = value;
  SYNC_GROUP();
  for (uint distance = 1; distance < GROUP; distance *= 2) {
    ACC below = id >= distance ? space[id - distance] : ZERO;
    SYNC_GROUP();
    space[id] += below;
    SYNC_GROUP();
  }
  *total = space[GROUP - 1];
  return id > 0 ? space[id - 1] : ZERO;
}

#endif
