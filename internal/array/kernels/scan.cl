// Each group writes the running sums of one tile. out may be x.
// links is null for a single tile. Otherwise it is the board of lookback.cl,
// or has for each tile the sum of all tiles up to and including it.

#if GROUP == 1

#define ACC8 JOIN(ACC, 8)

KERNEL scan(global OUT *out, global const X *x, global LINK *links, ulong n, uint exclusive) {
  ulong start = GROUP_ID * TILE;
  uint count = part_within(n, start, TILE), done = 0;
  // The carry is added last, so that it does not swallow small elements.
  ACC carry = GROUP_ID > 0 ? links[GROUP_ID - 1] : exclusive ? 0 : ZERO, sum = ZERO;
  for (; done + 8 <= count; done += 8) {
    ACC8 v = LOAD8(start + done);
    v += (ACC8)(ZERO, v.s0, ZERO, v.s2, ZERO, v.s4, ZERO, v.s6);
    v += (ACC8)(ZERO, ZERO, v.s11, ZERO, ZERO, v.s55);
    v += (ACC8)((JOIN(ACC, 4))(ZERO), v.s3333);
    ACC8 sums = exclusive ? (ACC8)(ZERO, v.s012, v.s3456) : v;
    STORE8(start + done, sums + sum + carry);
    sum += v.s7;
  }
  for (; done < count; done++) {
    ACC through = sum + LOAD(start + done);
    STORE(start + done, (exclusive ? sum : through) + carry);
    sum = through;
  }
}

#else

// ITEMS is odd, so that work-items walking their own runs use different banks.
#define ITEMS (TILE / GROUP)

KERNEL scan(global OUT *out, global const X *x, global LINK *links, ulong n, uint exclusive) {
  local ACC staged[TILE], space[GROUP];
  uint id = LOCAL_ID;
#if FORWARD_PROGRESS
  local uint ticket;
  ulong tile = take_ticket(links, &ticket);
#else
  ulong tile = GROUP_ID;
#endif
  ulong start = tile * TILE;
  uint count = part_within(n, start, TILE);

  ACC loaded[ITEMS];
  UNROLL for (uint k = 0; k < ITEMS; k++) loaded[k] = id + k * GROUP < count ? LOAD(start + id + k * GROUP) : ZERO;
  UNROLL for (uint k = 0; k < ITEMS; k++) staged[id + k * GROUP] = loaded[k];
  SYNC_GROUP();

  local ACC *run = staged + id * ITEMS;
  ACC sum = ZERO, total;
  UNROLL for (uint k = 0; k < ITEMS; k++) sum += run[k];
  sum = group_scan(sum, space, &total);
#if FORWARD_PROGRESS
  ACC carry = links ? look_back(links, (n + TILE - 1) / TILE, tile, total, space + WARPS) : ZERO;
#else
  ACC carry = tile > 0 ? links[tile - 1] : ZERO;
#endif
  if (exclusive && tile == 0) carry = 0;
  // The carry is added last, so that it does not swallow small elements.
  UNROLL for (uint k = 0; k < ITEMS; k++) {
    ACC through = sum + run[k];
    run[k] = (exclusive ? sum : through) + carry;
    sum = through;
  }
  SYNC_GROUP();
  UNROLL for (uint k = 0; k < ITEMS; k++)
    if (id + k * GROUP < count) STORE(start + id + k * GROUP, staged[id + k * GROUP]);
}

#endif
