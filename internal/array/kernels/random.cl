// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter and key.
INLINE uint4 philox(ulong counter, ulong seed) {
  uint4 state = (uint4)((uint)counter, (uint)(counter >> 32), 0, 0);
  uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
  UNROLL for (uint turn = 0; turn < 10; turn++) {
    ulong low = (ulong)state.x * 0xd2511f53u, high = (ulong)state.z * 0xcd9e8d57u;
    state = (uint4)((uint)(high >> 32) ^ state.y ^ key.x, (uint)high, (uint)(low >> 32) ^ state.w ^ key.y, (uint)low);
    key += (uint2)(0x9e3779b9u, 0xbb67ae85u);
  }
  return state;
}

// The top PRECISION bits as a fraction below 1. Each step is exact, so all devices agree.
#define FRACTION(bits) ((T)((bits) >> (8 * sizeof(T) - PRECISION)) * ((T)1 / (T)(1ul << PRECISION)))

// Makes the DRAWS elements from start, which share a counter.
INLINE void draw(global OUT *out, ulong n, ulong start, ulong seed) {
  uint4 block = philox(start / DRAWS, seed);
#if DRAWS == 4
  uint bits[] = {block.x, block.y, block.z, block.w};
#else
  ulong bits[] = {upsample(block.y, block.x), upsample(block.w, block.z)};
#endif
  T values[DRAWS];
  UNROLL for (uint k = 0; k < DRAWS; k++) {
#if PRECISION == 0
    values[k] = (T)bits[k];
#elif NORMAL
    // Box and Muller's method turns two uniform values into two normal ones.
    if (k % 2 == 1) {
      T radius = sqrt(-2 * log(1 - FRACTION(bits[k - 1]))), angle = 2 * FRACTION(bits[k]);
      values[k - 1] = radius * cospi(angle);
      values[k] = radius * sinpi(angle);
    }
#else
    values[k] = FRACTION(bits[k]);
#endif
  }
#if FOUR_AT_ONCE
  if (start + 4 <= n && (ulong)out % 16 == 0) {
    ((global JOIN(T, 4) *)out)[start / 4] = (JOIN(T, 4))(values[0], values[1], values[2], values[3]);
    return;
  }
#endif
  UNROLL for (uint k = 0; k < DRAWS; k++)
    if (start + k < n) STORE(start + k, values[k]);
}

KERNEL random(global OUT *out, ulong n, ulong seed, global const SEED *stored_seed) {
  if (stored_seed) seed = *stored_seed;
  uint count = part_within(n, GROUP_ID * TILE, TILE);
  for (uint j = LOCAL_ID * DRAWS; j < count; j += GROUP * DRAWS) draw(out, n, GROUP_ID * TILE + j, seed);
}
