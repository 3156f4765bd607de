// Each group counts span elements. edges has the least value of each bin; top is the greatest of the last.

// A count of two words needs no 64-bit atomics: whoever overflows the low word carries.
INLINE void add_count(global uint *counts, uint bin, uint amount) {
  uint before = atomic_add(counts + (ulong)bin * WORDS, amount);
  if (WORDS == 2 && before + amount < before) atomic_inc(counts + (ulong)bin * WORDS + 1);
}

// Arithmetic guesses the bin, and the edges have the last word.
INLINE uint bin_of(T value, global const T *edges, uint bins, float origin, float scale) {
  uint guess = (uint)(int)fmin(fmax(((float)value - origin) * scale, 0.0f), (float)(bins - 1));
  bool reached = edges[guess] <= value;
  if (reached && (guess == bins - 1 || value < edges[guess + 1])) return guess;
  uint low = reached ? guess + 1 : 0, high = reached ? bins : guess;
  while (high - low > 1) {
    uint middle = (low + high) / 2;
    if (edges[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

#if LOCAL_BINS == 0
#define COUNT(bin) add_count(counts, bin, 1)
#elif GROUP == 1
#define COUNT(bin) tally[bin]++
#else
#define COUNT(bin) atomic_inc(&tally[bin])
#endif

#define ITEMS (GROUP == 1 ? 1 : 8)

KERNEL histogram(global uint *counts, global const X *restrict x, ulong n, uint span,
                 global const T *restrict edges, T top, uint bins, float origin, float scale) {
#if LOCAL_BINS > 0
  local uint tally[LOCAL_BINS];
  for (uint bin = LOCAL_ID; bin < bins; bin += GROUP) tally[bin] = 0;
  SYNC_GROUP();
#endif
  ulong start = GROUP_ID * span;
  uint size = part_within(n, start, span);
  T bottom = edges[0];
  for (uint j = LOCAL_ID; j < size; j += ITEMS * GROUP) {
    T loaded[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++) loaded[k] = LOAD(start + min(j + k * GROUP, size - 1));
    UNROLL for (uint k = 0; k < ITEMS; k++)
      if (j + k * GROUP < size && loaded[k] >= bottom && loaded[k] <= top) COUNT(bin_of(loaded[k], edges, bins, origin, scale));
  }
#if LOCAL_BINS > 0
  SYNC_GROUP();
  for (uint bin = LOCAL_ID; bin < bins; bin += GROUP)
    if (tally[bin] != 0) add_count(counts, bin, tally[bin]);
#endif
}
