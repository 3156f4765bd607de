// Copies view 1 to view 0 in units of some bytes. If from is null, it stores the start of pattern instead.
#if GROUP == 1
#define MOVE(T, value) \
  EACH_RUN(first, end, { \
    global T *restrict row = (global T *)to + walk->start[0] + at[0][0]; \
    if (!from) { \
      for (long j = 0; j < run; j++) row[j * STEP(0)] = value; \
      continue; \
    } \
    global const T *restrict source = (global const T *)from + walk->start[1] + at[0][1]; \
    if (STEP(0) == 1 && STEP(1) == 1) for (long j = 0; j < run; j++) row[j] = source[j]; \
    else for (long j = 0; j < run; j++) row[j * STEP(0)] = source[j * STEP(1)]; \
  })
#else
// All loads come first, so that they are in flight together.
#define MOVE(T, value) { \
    T held[ITEMS]; \
    EACH(k, ITEMS) { \
      held[k] = value; \
      if (from && mine + k * GROUP < end) held[k] = ((global const T *)from + walk->start[1])[at[k][1]]; \
    } \
    EACH(k, ITEMS) if (mine + k * GROUP < end) ((global T *)to + walk->start[0])[at[k][0]] = held[k]; \
  }
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void move(global uchar *restrict to, global const uchar *restrict from, ulong2 pattern, uint unit, WALK_PARAMS) {
  UNPACK_WALK
  uint first = (uint)get_group_id(0) * (GROUP * ITEMS), end = min(first + GROUP * ITEMS, walk->count);
#if GROUP > 1
  uint mine = first + (uint)get_local_id(0);
  int at[ITEMS][VIEWS];
  locate(walk, mine, at);
#endif
  if (unit == 16) MOVE(ulong2, pattern)
  else if (unit == 8) MOVE(ulong, (ulong)pattern.x)
  else if (unit == 4) MOVE(uint, (uint)pattern.x)
  else if (unit == 2) MOVE(ushort, (ushort)pattern.x)
  else MOVE(uchar, (uchar)pattern.x)
}
