// Each group moves one tile through local memory, so that it both reads and writes along rows.
// A tile has AREA elements, and its sides are the powers of two that the host chooses. Its rows are one element apart.
KERNEL transpose(global T *restrict out, global const T *restrict x, ulong rows, ulong columns, uint tiles_down, uint height_bits, uint width_bits) {
  local T tile[AREA + AREA / 2];
  uint group = (uint)GROUP_ID, tall = 1u << height_bits, wide = 1u << width_bits;
  ulong top = (ulong)(group % tiles_down) * tall, left = (ulong)(group / tiles_down) * wide;
  uint height = part_within(rows, top, tall), width = part_within(columns, left, wide);
  x += top * columns + left;
  out += left * rows + top;
#if GROUP == 1
  for (ulong r = 0; r < height; r++)
    for (ulong c = 0; c < width; c++) tile[r * (wide + 1) + c] = x[r * columns + c];
  for (ulong c = 0; c < width; c++)
    for (ulong r = 0; r < height; r++) out[c * rows + r] = tile[r * (wide + 1) + c];
#else
  T loaded[AREA / GROUP];
  UNROLL for (uint k = 0; k < AREA / GROUP; k++) {
    uint j = LOCAL_ID + k * GROUP, r = j >> width_bits, c = j & (wide - 1);
    loaded[k] = r < height && c < width ? x[r * columns + c] : (T)0;
  }
  UNROLL for (uint k = 0, j = LOCAL_ID; k < AREA / GROUP; k++, j += GROUP) tile[j + (j >> width_bits)] = loaded[k];
  SYNC_GROUP();
  UNROLL for (uint j = 0; j < AREA; j += GROUP) {
    uint c = (LOCAL_ID + j) >> height_bits, r = (LOCAL_ID + j) & (tall - 1);
    if (r < height && c < width) out[c * rows + r] = tile[r * (wide + 1) + c];
  }
#endif
}
