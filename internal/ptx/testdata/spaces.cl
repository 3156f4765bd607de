constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
constant uint squares[4] = {0, 1, 4, 9};
constant uint *constant tables[2] = {primes, squares};

kernel void table(global uint *out) {
  size_t i = get_global_id(0);
  out[i] = primes[i % 8];
}

kernel void argument(global uint *out, constant uint4 *in) {
  size_t i = get_global_id(0);
  out[i] = in[i % 4].x + in[i % 4].w + primes[i % 8];
}

kernel void either(global uint *out, constant uint *in) {
  size_t i = get_global_id(0);
  constant uint *from = i % 3 ? in : primes;
  out[i] = from[i % 8];
}

kernel void indirect(global uint *out) {
  size_t i = get_global_id(0);
  out[i] = tables[i % 2][i % 4];
}

__attribute__((noinline)) uint pick(constant uint *from, size_t i) { return from[i % 8]; }

kernel void passed(global uint *out, constant uint *in) {
  size_t i = get_global_id(0);
  out[i] = pick(in, i) + 3 * pick(primes, i);
}

kernel void scratch(global uint *out, local uchar *bytes, local uint4 *vectors) {
  local uint fixed[65];
  size_t i = get_local_id(0), other = get_local_size(0) - 1 - i;
  bytes[i] = i;
  vectors[i] = (uint4)(i, 1, 2, get_group_id(0));
  if (i < 65) fixed[i] = 7 * i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = bytes[other] + 256 * vectors[other].x + vectors[other].w + fixed[other % 65];
}

__attribute__((noinline)) void count(local uint *counter) { atomic_inc(counter); }

kernel void atomics(global uint *out, global const uint *in, local uint *counter) {
  if (get_local_id(0) == 0) *counter = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  count(counter);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(out, *counter);
  atomic_max(out + 1, in[get_global_id(0)]);
  atom_add((global ulong *)out + 1, 1UL << 33);
}

kernel void copies(global uint *out, global const uint *in, local uint *tile) {
  size_t size = get_local_size(0), start = get_group_id(0) * size;
  event_t done = async_work_group_copy(tile, in + start, size, 0);
  wait_group_events(1, &done);
  out[get_global_id(0)] = tile[size - 1 - get_local_id(0)];
}
