KERNEL take(global T *restrict out, global const T *restrict x, global const GIVEN *restrict indices, global ulong *alarm,
            VIEW_PARAMS, INDEX n, INDEX count, INDEX inner, INDEX total) {
  FOR_EACH(INDEX at = checked(indices[j], n, alarm), out[e] = at < n ? ELEMENT(o, at, i) : (T)0)
}
