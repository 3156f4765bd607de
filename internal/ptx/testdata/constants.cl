// Casts into and out of constant memory.
kernel void follows(global int *out, global const ulong *table) { out[0] = *(constant int *)table[0]; }

kernel void overwrites(constant int *data, int n) { ((global int *)(ulong)data)[n] = data[0] + 1; }

kernel void rereads(global int *data, global const ulong *where) {
  data[where[0]] = 7;
  data[1] = ((constant int *)(ulong)data)[where[1]];
}

constant int limits[2] = {1, 2};

kernel void alters(global const int *in) { ((global int *)(ulong)limits)[in[0]] = 3; }

kernel void looks_up(global int *out, constant int *in) { out[limits[in[0]]] = in[1]; }

// The compiler's assembler refuses the metadata of this one.
kernel void bare() {}
