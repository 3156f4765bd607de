// Lets a scan read its input once: each tile learns the sum of all earlier ones from a board.
//
// Level 0 of the board has each tile's sum, level 1 that of each 32 tiles, and so on.
// A tile adds up to 31 entries of each level, always the same ones, so float sums repeat exactly.
// It waits only for tiles with earlier tickets. Those have started, and NVIDIA's GPUs run
// a started group to its end, which OpenCL does not promise of others.

// Each half of an entry has a word of the sum below a flag, so that one load gets both.
#define ENTRY_SIZE (sizeof(ACC) / 4)
#define POSTED (1ul << 32)

// The board starts with the next ticket. Each level then has a 32nd of the room of the one before.
INLINE volatile global ulong *entry(global ulong *board, ulong tiles, uint level, ulong index) {
  for (uint l = 0; l < level; l++) index += (tiles >> 5 * l) + 1;
  return board + 1 + index * ENTRY_SIZE;
}

INLINE void post(volatile global ulong *to, ACC sum) {
  Words parts = {sum};
  UNROLL for (uint w = 0; w < ENTRY_SIZE; w++) to[w] = POSTED | parts.words[w];
}

INLINE ACC await(volatile global ulong *from) {
  Words parts;
  UNROLL for (uint w = 0; w < ENTRY_SIZE; w++) {
    ulong seen;
    do seen = from[w];
    while (seen < POSTED);
    parts.words[w] = (uint)seen;
  }
  return parts.value;
}

INLINE ulong take_ticket(global ulong *board, local uint *ticket) {
  if (LOCAL_ID == 0) *ticket = board ? atomic_inc((global uint *)board) : 0;
  SYNC_GROUP();
  return *ticket;
}

// Posts the tile's sum and returns that of earlier tiles. Each warp reads one level.
INLINE ACC look_back(global ulong *board, ulong tiles, ulong tile, ACC sum, local ACC *levels) {
  uint warp = LOCAL_ID / WARP, lane = LOCAL_ID % WARP;
  if (LOCAL_ID == 0) post(entry(board, tiles, 0, tile), sum);
  // The last tile under an entry of the next level posts that entry, and needs the levels below for it.
  bool closes = ((tile + 1) & ((1ul << 5 * (warp + 1)) - 1)) == 0;
  ACC earlier = ZERO;
  for (uint level = closes ? 0 : warp; level <= warp; level++) {
    ulong index = tile >> 5 * level;
    uint place = index % WARP;
    earlier = warp_scan(lane < place ? await(entry(board, tiles, level, index - place + lane)) : ZERO);
    sum += earlier;
  }
  if (lane == WARP - 1) {
    if (closes) post(entry(board, tiles, warp + 1, tile >> 5 * (warp + 1)), sum);
    levels[warp] = earlier;
  }
  SYNC_GROUP();
  ACC carry = ZERO;
  UNROLL for (uint w = 0; w < WARPS; w++) carry += levels[w];
  return carry;
}
