// c = a * b, for row-major a (rows x inner) and b (inner x columns).

kernel void naive(global float *c, global const float *a, global const float *b, int inner, int columns) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < inner; k++)
    sum += a[y * inner + k] * b[k * columns + x];
  c[y * columns + x] = sum;
}

// A group fetches a TILE x TILE block of each input at a time, and shares it through local memory.
// The range is rounded up to whole tiles, so work-items past the edges load zeros and store nothing.
kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void tiled(global float *c, global const float *a, global const float *b, int rows, int inner, int columns,
           local float *tileA, local float *tileB) {
  int x = get_global_id(0), y = get_global_id(1);
  int tx = get_local_id(0), ty = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < inner; start += TILE) {
    tileA[ty * TILE + tx] = y < rows && start + tx < inner ? a[y * inner + start + tx] : 0;
    tileB[ty * TILE + tx] = x < columns && start + ty < inner ? b[(start + ty) * columns + x] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++)
      sum += tileA[ty * TILE + k] * tileB[k * TILE + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (y < rows && x < columns)
    c[y * columns + x] = sum;
}

// Small whole numbers, whose products and sums are exact in any order.
kernel void pattern(global float *out, int period) {
  out[get_global_id(0)] = (int)(get_global_id(0) % period) - period / 2;
}
