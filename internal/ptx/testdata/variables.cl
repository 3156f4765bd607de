// Built with -cl-std=CL2.0.
global uint counter = 5;

kernel void bump(global uint *out) { out[0] = ++counter; }

__attribute__((noinline)) void put(uint *to, uint value) { *to = value; }

kernel void generic_pointers(global uint *out, local uint *tile) {
  put(tile + get_local_id(0), get_local_linear_id() + get_enqueued_local_size(0));
  put(out + get_global_linear_id(), tile[get_local_id(0)]);
}
