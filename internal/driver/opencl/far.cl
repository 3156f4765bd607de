// Copies and fills with 64-bit offsets. ITEMS work-items stride over the bytes, 16 at a time where they can.

#define EACH(step) for (ulong i = get_global_id(0) * step; i < size; i += ITEMS * step)

kernel void far_copy(global uchar *to, ulong to_offset, ulong size, global const uchar *from, ulong from_offset) {
  to += to_offset;
  from += from_offset;
  if ((to_offset | from_offset | size) % 16 == 0) {
    EACH(16) *(global uint4 *)(to + i) = *(global const uint4 *)(from + i);
  } else {
    EACH(1) to[i] = from[i];
  }
}

// A pattern repeated to 128 bytes.
typedef union {
  uint4 units[8];
  uchar bytes[128];
} Pattern;

kernel void far_fill(global uchar *to, ulong to_offset, ulong size, Pattern pattern) {
  to += to_offset;
  if ((to_offset | size) % 16 == 0) {
    EACH(16) *(global uint4 *)(to + i) = pattern.units[i / 16 % 8];
  } else {
    EACH(1) to[i] = pattern.bytes[i % 128];
  }
}
