// Each item records what the work-item functions tell it.
size_t position(void) {
  size_t index = 0;
  for (int d = 2; d >= 0; d--) index = index * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  return index;
}

ulong mix_in(ulong hash, uint d) {
  ulong values[] = {get_global_id(d), get_global_size(d), get_global_offset(d), get_group_id(d),
                    get_num_groups(d), get_local_id(d), get_local_size(d), get_work_dim()};
  for (int i = 0; i < 8; i++) hash = hash * 1000003 + values[i];
  return hash;
}

kernel void builtins(global ulong *out, uint dimensions) {
  ulong hash = 0;
  for (uint d = 0; d < dimensions; d++) hash = mix_in(hash, d);
  out[position()] = hash;
}

__attribute__((noinline)) ulong inner(uint d) { return mix_in(7, d); }
__attribute__((noinline)) ulong outer(void) { return inner(0) + 3 * inner(1) + 5 * inner(2); }

kernel void called(global ulong *out) { out[position()] = outer(); }

kernel void nothing(void) {}
