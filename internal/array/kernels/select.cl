// Selects the elements that a mask marks, in two steps with a scan of counts between them.
// A word has a bit for each of 32 elements in x, and in y the number of marks earlier in its tile.
#define TILE (WORDS * 32)

#ifdef MASK

// A count follows those of the tiles, so that the scan leaves their total there.
KERNEL mark(global uint2 *restrict words, global PLACE *restrict counts, global const MASK *restrict mask, ulong n) {
  ulong start = GROUP_ID * TILE;
  uint count = part_within(n, start, TILE), total = 0;
  mask += start, words += GROUP_ID * WORDS;
#if GROUP == 1
  for (ulong first = 0; first < count; first += 32) {
    uint bits = 0;
    if (first + 32 <= count) {
      for (uint k = 0; k < 32; k++) bits |= (uint)MARKED(mask[first + k]) << k;
    } else {
      for (uint k = 0; first + k < count; k++) bits |= (uint)MARKED(mask[first + k]) << k;
    }
    words[first / 32] = (uint2)(bits, total);
    total += popcount(bits);
  }
#else
  local uint flags[TILE / 4], space[GROUP];
  uint id = LOCAL_ID, bits = 0;
  MASK loaded[32];
  UNROLL for (uint k = 0; k < 32; k++) loaded[k] = id + k * GROUP < count ? mask[id + k * GROUP] : 0;
  UNROLL for (uint k = 0; k < 32; k++) ((local uchar *)flags)[id + k * GROUP] = MARKED(loaded[k]);
  SYNC_GROUP();
  // The product brings the lowest bits of four bytes together.
  UNROLL for (uint k = 0; k < 8; k++) bits |= flags[8 * id + k] * 0x10204080u >> 28 << 4 * k;
  words[id] = (uint2)(bits, group_scan(popcount(bits), space, &total));
#endif
  if (LOCAL_ID == 0) counts[GROUP_ID] = total;
  if (LOCAL_ID == 0 && GROUP_ID == 0) counts[get_num_groups(0)] = 0;
}

#else

// SELECTED(i) is element i of x, or i itself.
KERNEL compact(global T *restrict out, global const T *restrict x, global const uint2 *restrict words, global const PLACE *restrict places, ulong n) {
#if GROUP == 1
  ulong start = GROUP_ID * TILE;
  out += places[GROUP_ID];
  for (ulong first = start, end = start + part_within(n, start, TILE); first < end; first += 32)
    for (uint bits = words[first / 32].x; bits != 0; bits &= bits - 1) *out++ = SELECTED(first + popcount(~bits & (bits - 1)));
#else
  ulong start = GROUP_ID * (ITEMS * GROUP) + LOCAL_ID;
  uint mine = 1u << LOCAL_ID % 32;
  uint2 word[ITEMS];
  T loaded[ITEMS];
  out += places[start / TILE];
  UNROLL for (uint k = 0; k < ITEMS; k++) word[k] = words[start / 32 + k * (GROUP / 32)];
  UNROLL for (uint k = 0; k < ITEMS; k++) loaded[k] = word[k].x & mine ? SELECTED(start + k * GROUP) : (T)0;
  UNROLL for (uint k = 0; k < ITEMS; k++)
    if (word[k].x & mine) out[word[k].y + popcount(word[k].x & (mine - 1))] = loaded[k];
#endif
}

#endif
