// Adds to two of sums a hash of each word that holds bytes between from and to, and of its place.
kernel void digest(global uint *sums, uint first, uint slots, global const uchar *data, ulong from, ulong to) {
  ulong sum = 0;
  for (ulong at = (from & ~3UL) + 4 * get_global_id(0); at < to; at += 4 * get_global_size(0)) {
    uint word = 0;
    if (at >= from && at + 4 <= to) {
      word = *(global const uint *)(data + at);
    } else {
      for (ulong byte = max(at, from); byte < min(at + 4, to); byte++) word = word << 8 | data[byte];
    }
    ulong mixed = word + (at + 4 - from) * 0x9E3779B97F4A7C15UL;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9UL;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBUL;
    sum += mixed ^ mixed >> 31;
  }
  global uint *slot = sums + 2 * (first + get_global_id(0) % slots);
  atomic_add(slot, (uint)sum);
  atomic_add(slot + 1, (uint)(sum >> 32));
}
