// One stable pass of a radix sort, on the byte of each key's rank at shift. Each row of n keys has parts
// groups, which own span keys each. places holds a number for each row, digit and part, in that order: count
// writes how many keys there are, and scatter reads where they go. It is null if a row has one part.
#define DIGITS 256
#define DIGIT(key) ((uint)(rank_of(key) >> shift) % DIGITS)
#define PLACE(digit) places[(ROW * DIGITS + (digit)) * parts + PART]
#define ROW ((ulong)((uint)GROUP_ID / parts))
#define PART ((ulong)((uint)GROUP_ID % parts))

KERNEL count(global PLACE_TYPE *places, global const KEY *keys, ulong n, uint span, uint parts, uint shift) {
  local uint counts[DIGITS];
  for (uint d = LOCAL_ID; d < DIGITS; d += GROUP) counts[d] = 0;
  SYNC_GROUP();
  keys += ROW * n + PART * span;
  uint size = part_within(n, PART * span, span), j = LOCAL_ID;
#if GROUP == 1
  for (; j < size; j++) counts[DIGIT(keys[j])]++;
#else
  for (; j + 7 * GROUP < size; j += 8 * GROUP) {
    KEY loaded[8];
    UNROLL for (uint k = 0; k < 8; k++) loaded[k] = keys[j + k * GROUP];
    UNROLL for (uint k = 0; k < 8; k++) atomic_inc(&counts[DIGIT(loaded[k])]);
  }
  for (; j < size; j += GROUP) atomic_inc(&counts[DIGIT(keys[j])]);
#endif
  SYNC_GROUP();
  for (uint d = LOCAL_ID; d < DIGITS; d += GROUP) PLACE(d) = counts[d];
}

#define PARAMS                                                                                       \
  global KEY *restrict keys_out, global const KEY *restrict keys, global VALUE *restrict values_out, \
      global const VALUE *restrict values, global const PLACE_TYPE *places, ulong n, uint span, uint parts, uint shift

#if GROUP == 1

KERNEL scatter(PARAMS) {
  ulong next[DIGITS], start = ROW * n + PART * span, end = start + part_within(n, PART * span, span);
  for (uint d = 0; d < DIGITS; d++) next[d] = places ? PLACE(d) : 0;
  if (!places) {
    for (ulong i = start; i < end; i++) next[DIGIT(keys[i])]++;
    for (ulong d = DIGITS, above = end; d-- > 0;) next[d] = above -= next[d];
  }
  for (ulong i = start; i < end; i++) {
    KEY key = keys[i];
    ulong to = next[DIGIT(key)]++;
    keys_out[to] = key;
    if (HAS_VALUES) values_out[to] = values[i];
  }
}

#else

#define ITEMS (TILE / GROUP)

// peers_of returns a bit for each lane of the warp that has the same digit.
#if INLINE_PTX
#define SYNC_WARP() __asm__ volatile("bar.warp.sync -1;" ::: "memory")
#define MASKS 1

INLINE uint peers_of(uint digit, local uint *masks) {
  uint peers = ~0u;
  UNROLL for (uint bit = 1; bit < DIGITS; bit *= 2) {
    uint alike;
    __asm__ volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                 : "=r"(alike) : "r"(digit & bit));
    peers &= alike;
  }
  return peers;
}
#else
// Here a warp is only a name for 32 neighbouring work-items.
#define SYNC_WARP() SYNC_GROUP()
#define MASKS (WARPS * DIGITS)

INLINE uint peers_of(uint digit, local uint *masks) {
  local uint *mask = masks + LOCAL_ID / WARP * DIGITS + digit;
  atomic_and(mask, 0);
  SYNC_GROUP();
  atomic_or(mask, 1u << LOCAL_ID % WARP);
  SYNC_GROUP();
  return *mask;
}
#endif

// Sorts the tile in local memory first, so that equal digits leave as one run. GROUP is DIGITS, and span is TILE.
KERNEL scatter(PARAMS) {
  local union { KEY keys[TILE]; VALUE values[TILE]; } staged;
  local ushort counts[WARPS][DIGITS];
  local uint masks[MASKS], space[GROUP];
  local PLACE_TYPE moves[DIGITS];
  uint id = LOCAL_ID, warp = id / WARP, lane = id % WARP, first = warp * WARP * ITEMS + lane;
  PLACE_TYPE place = places ? PLACE(id) : 0;
  ulong start = ROW * n + PART * TILE;
  uint size = part_within(n, PART * TILE, TILE), slots[ITEMS];
  KEY mine[ITEMS];
  // The padding of the last tile has the highest rank, and so stays at the end.
  UNROLL for (uint k = 0; k < ITEMS; k++) mine[k] = first + k * WARP < size ? keys[start + first + k * WARP] : LAST_KEY;
  UNROLL for (uint w = 0; w < WARPS; w++) counts[w][id] = 0;
  SYNC_GROUP();

  // A slot starts as the digit, above the number of such digits earlier in the warp's part.
  UNROLL for (uint k = 0; k < ITEMS; k++) {
    uint digit = DIGIT(mine[k]), peers = peers_of(digit, masks);
    uint seen = counts[warp][digit], below = popcount(peers & ((1u << lane) - 1));
    SYNC_WARP();
    if (below == 0) counts[warp][digit] = seen + popcount(peers);
    SYNC_WARP();
    slots[k] = digit << 16 | (seen + below);
  }
  SYNC_GROUP();

  uint of_digit = 0, total;
  UNROLL for (uint w = 0; w < WARPS; w++) of_digit += counts[w][id];
  uint slot = group_scan(of_digit, space, &total);
  moves[id] = places ? place - slot : (PLACE_TYPE)start;
  UNROLL for (uint w = 0; w < WARPS; w++) {
    uint in_warp = counts[w][id];
    counts[w][id] = slot;
    slot += in_warp;
  }
  SYNC_GROUP();

  UNROLL for (uint k = 0; k < ITEMS; k++) {
    slots[k] = (slots[k] & 0xffff) + counts[warp][slots[k] >> 16];
    staged.keys[slots[k]] = mine[k];
  }
  SYNC_GROUP();
  UNROLL for (uint k = 0; k < ITEMS; k++) {
    uint j = id + k * GROUP;
    KEY key = staged.keys[j];
    if (j < size) keys_out[moves[DIGIT(key)] + j] = key;
    slots[k] |= DIGIT(key) << 16;
  }
#if HAS_VALUES
  SYNC_GROUP();
  UNROLL for (uint k = 0; k < ITEMS; k++)
    if (first + k * WARP < size) staged.values[slots[k] & 0xffff] = values[start + first + k * WARP];
  SYNC_GROUP();
  UNROLL for (uint k = 0; k < ITEMS; k++) {
    uint j = id + k * GROUP;
    if (j < size) values_out[moves[slots[k] >> 16] + j] = staged.values[j];
  }
#endif
}

#endif
