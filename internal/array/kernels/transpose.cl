// Each group moves one tile through local memory, so that it both reads and writes along rows.
KERNEL transpose(global T *restrict out, global const T *restrict x, ulong rows, ulong columns, uint tiles_down) {
  local T tile[HEIGHT][WIDTH + 1];
  uint group = (uint)GROUP_ID;
  ulong top = (ulong)(group % tiles_down) * HEIGHT, left = (ulong)(group / tiles_down) * WIDTH;
  uint height = part_within(rows, top, HEIGHT), width = part_within(columns, left, WIDTH);
  x += top * columns + left;
  out += left * rows + top;
#if GROUP == 1
  for (uint r = 0; r < height; r++)
    for (uint c = 0; c < width; c++) tile[r][c] = x[r * columns + c];
  for (uint c = 0; c < width; c++)
    for (uint r = 0; r < height; r++) out[c * rows + r] = tile[r][c];
#else
  UNROLL for (uint j = 0; j < HEIGHT * WIDTH; j += GROUP) {
    uint r = LOCAL_ID / WIDTH + j / WIDTH, c = LOCAL_ID % WIDTH + j % WIDTH;
    if (r < height && c < width) tile[r][c] = x[r * columns + c];
  }
  SYNC_GROUP();
  UNROLL for (uint j = 0; j < HEIGHT * WIDTH; j += GROUP) {
    uint c = LOCAL_ID / HEIGHT + j / HEIGHT, r = LOCAL_ID % HEIGHT + j % HEIGHT;
    if (r < height && c < width) out[c * rows + r] = tile[r][c];
  }
#endif
}
