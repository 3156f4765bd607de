// Copies and fills are kernels, since a graph of kernels alone is the fastest to launch.
// Each takes an aligned body of `units` vectors with `head` bytes before it and `tail` bytes after.
// A group of GROUP items moves STEPS * GROUP units.

#define FIRST_UNIT (get_group_id(0) * (STEPS * GROUP) + get_local_id(0))

#define COPY(name, Unit)                                                                                      \
  kernel void name(global Unit *to, global const Unit *from, ulong units, ulong head, ulong tail) {           \
    ulong first = FIRST_UNIT;                                                                                 \
    Unit held[STEPS];                                                                                         \
    for (int s = 0; s < STEPS; s++)                                                                           \
      if (first + s * GROUP < units) held[s] = from[first + s * GROUP];                                       \
    for (int s = 0; s < STEPS; s++)                                                                           \
      if (first + s * GROUP < units) to[first + s * GROUP] = held[s];                                         \
    if (first < head) ((global uchar *)to - head)[first] = ((global const uchar *)from - head)[first];        \
    if (first < tail) ((global uchar *)(to + units))[first] = ((global const uchar *)(from + units))[first];  \
  }

COPY(copy16, uint4)
COPY(copy4, uint)
COPY(copy1, uchar)

// A pattern repeated to 128 bytes. The byte at any address is bytes[address % 128].
typedef union {
  uint4 units[8];
  uchar bytes[128];
} Pattern;

kernel void fill(global uint4 *to, ulong units, ulong head, ulong tail, Pattern pattern) {
  ulong first = FIRST_UNIT;
  uint4 value = pattern.units[(ulong)(to + first) / 16 % 8];
  for (int s = 0; s < STEPS; s++)
    if (first + s * GROUP < units) to[first + s * GROUP] = value;
  global uchar *before = (global uchar *)to - head + first, *after = (global uchar *)(to + units) + first;
  if (first < head) *before = pattern.bytes[(ulong)before % 128];
  if (first < tail) *after = pattern.bytes[(ulong)after % 128];
}

// delay keeps the GPU busy while the host queues work that is to be timed.
kernel void delay(uint cycles) {
  uint start, now;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(start));
  do asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
  while (now - start < cycles);
}

// The self-check runs this kernel through CUDA and through OpenCL and compares what they write.
// It leans on everything that the translation assumes and NVIDIA does not document.

constant uint primes[4] = {2, 3, 5, 7};

__attribute__((noinline)) ulong mix_in(ulong hash, uint d) {
  ulong values[] = {get_global_id(d),  get_global_size(d), get_global_offset(d), get_group_id(d),
                    get_num_groups(d), get_local_id(d),    get_local_size(d),    get_work_dim()};
  for (int i = 0; i < 8; i++) hash = hash * 1000003 + values[i];
  return hash;
}

kernel void self_check(global ulong *out, constant uint *table, local ulong *tile, uchar byte, uint16 vector) {
  local ulong fixed[2];
  size_t index = 0, inside = 0, size = 1;
  ulong hash = byte + vector.sf;
  for (int d = 2; d >= 0; d--) {
    index = index * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    inside = inside * get_local_size(d) + get_local_id(d);
    size *= get_local_size(d);
    hash = mix_in(hash, d);
  }
  tile[inside] = hash;
  if (inside < 2) fixed[inside] = ~hash;
  barrier(CLK_LOCAL_MEM_FENCE);
  constant uint *factors = index % 3 ? table : primes;
  out[index] = (tile[size - 1 - inside] * factors[index % 4] + 3 * fixed[index % 2]) | 1;
}
