// Each group moves one square tile through local memory, so that it reads and writes along rows.
KERNEL transpose(global T *restrict out, global const T *restrict x, ulong rows, ulong columns, uint tiles_down) {
  local T tile[SIDE][SIDE + 1];
  uint group = (uint)GROUP_ID;
  ulong top = (ulong)(group % tiles_down) * SIDE, left = (ulong)(group / tiles_down) * SIDE;
  uint height = part_within(rows, top, SIDE), width = part_within(columns, left, SIDE);
  x += top * columns + left;
  out += left * rows + top;
#if GROUP == 1
  for (uint r = 0; r < height; r++)
    for (uint c = 0; c < width; c++) tile[r][c] = x[r * columns + c];
  for (uint c = 0; c < width; c++)
    for (uint r = 0; r < height; r++) out[c * rows + r] = tile[r][c];
#else
  uint along = LOCAL_ID % SIDE, first = LOCAL_ID / SIDE;
  UNROLL for (uint k = 0; k < SIDE; k += GROUP / SIDE)
    if (first + k < height && along < width) tile[first + k][along] = x[(first + k) * columns + along];
  SYNC_GROUP();
  UNROLL for (uint k = 0; k < SIDE; k += GROUP / SIDE)
    if (first + k < width && along < height) out[(first + k) * rows + along] = tile[along][first + k];
#endif
}
