// Writes the running sums along the middle axis of x, which is outer by n by inner. out may be x.
// Stretches and lines are those of axis.cl. carries has for each line the sum up to its end, or is null if n is one piece.
// If out is null, each line's own sum is stored in carries instead.
#define PARAMS \
  global OUT *out, global const X *x, global ACC *carries, ulong n, ulong inner, ulong stretches, uint span, ulong pieces, uint team, uint side, uint exclusive

#define FIRST_OF(stretch) (((stretch) / pieces * n + (stretch) % pieces * span) * inner)
#define COUNT_OF(stretch) part_within(n, (stretch) % pieces * span, span)
#define CARRY_OF(stretch, i) (out && (stretch) % pieces > 0 ? carries[((stretch) - 1) * inner + (i)] : exclusive ? 0 : ZERO)
// The carry is added last, so that it does not swallow small elements.
#define ADVANCE(sum, carry, element, WRITE)                \
  {                                                        \
    ACC through = sum + element;                           \
    ACC result = (exclusive ? sum : through) + carry;      \
    WRITE;                                                 \
    sum = through;                                         \
  }

#if GROUP == 1

KERNEL scan_lines(PARAMS) {
  ulong across = (inner + side - 1) / side, left = GROUP_ID % across * side, stretch = GROUP_ID / across * team;
  ulong width = part_within(inner, left, side);
  for (ulong end = stretch + part_within(stretches, stretch, team); stretch < end; stretch++) {
    ulong at = FIRST_OF(stretch) + left, stop = at + COUNT_OF(stretch) * inner;
    if (inner == 1) {
      ACC sum = ZERO, carry = CARRY_OF(stretch, 0);
      for (; at < stop; at++) ADVANCE(sum, carry, LOAD(at), if (out) STORE(at, result))
      if (!out) carries[stretch] = sum;
      continue;
    }
    ACC sums[COLUMNS], carry[COLUMNS];
    for (ulong c = 0; c < width; c++) sums[c] = ZERO, carry[c] = CARRY_OF(stretch, left + c);
    for (; at < stop; at += inner)
      for (ulong c = 0; c < width; c++) ADVANCE(sums[c], carry[c], LOAD(at + c), if (out) STORE(at + c, result))
    for (ulong c = 0; c < width && !out; c++) carries[stretch * inner + left + c] = sums[c];
  }
}

#else

// Each work-item takes a line. If team is not 0, lines are too close for that to read well,
// and the group moves its team of stretches, which are up to SPAN long, through local memory.
KERNEL scan_lines(PARAMS) {
  local ACC staged[SPAN * GROUP];
  uint id = LOCAL_ID, size = 0;
  ulong line = GROUP_ID * (team ? team * inner : GROUP) + id, stretch = line / inner, i = line - stretch * inner;
  ulong at = FIRST_OF(stretch) + i, start = FIRST_OF(GROUP_ID * team);
  uint count = stretch < stretches && (team == 0 || id < team * inner) ? COUNT_OF(stretch) : 0;
  ACC sum = ZERO, carry = count > 0 ? CARRY_OF(stretch, i) : ZERO, loaded[SPAN];
  if (team == 0) {
    for (uint done = 0; done < count; done += SPAN, at += SPAN * inner) {
      UNROLL for (uint k = 0; k < SPAN; k++) loaded[k] = done + k < count ? LOAD(at + k * inner) : ZERO;
      UNROLL for (uint k = 0; k < SPAN; k++) if (done + k < count) ADVANCE(sum, carry, loaded[k], if (out) STORE(at + k * inner, result))
    }
  } else {
    size = FIRST_OF(min(stretches, (GROUP_ID + 1) * team)) - start;
  }
  UNROLL for (uint k = 0; k < SPAN; k++) loaded[k] = id + k * GROUP < size ? LOAD(start + id + k * GROUP) : ZERO;
  UNROLL for (uint k = 0; k < SPAN; k++) staged[id + k * GROUP] = loaded[k];
  SYNC_GROUP();
  for (uint k = 0, place = at - start; k < count && team > 0; k++, place += inner) ADVANCE(sum, carry, staged[place], staged[place] = result)
  if (!out && count > 0) carries[line] = sum;
  SYNC_GROUP();
  UNROLL for (uint k = 0; k < SPAN; k++)
    if (out && id + k * GROUP < size) STORE(start + id + k * GROUP, staged[id + k * GROUP]);
}

#endif
