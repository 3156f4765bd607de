// Sorts short rows of n keys, several in each group. A key's place is the number of those in its row that come before it.
KERNEL sort_short(global KEY *restrict keys_out, global const KEY *restrict keys, global VALUE *restrict values_out,
                  global const VALUE *restrict values, ulong total, uint n) {
  local KEY ranks[SHORT_TILE];
  uint span = SHORT_TILE / n * n;
  ulong start = GROUP_ID * span;
  uint size = part_within(total, start, span);
  for (uint e = LOCAL_ID; e < size; e += GROUP) ranks[e] = rank_of(keys[start + e]);
  SYNC_GROUP();
  // All work-items make the same passes, without which PoCL fails to build this.
  for (uint done = 0; done < size; done += GROUP) {
    uint e = min(done + LOCAL_ID, size - 1), column = e % n, place = e - column;
    local KEY *row = ranks + place;
    KEY mine = ranks[e];
    for (uint k = 0; k < n; k++) place += k < column ? row[k] <= mine : row[k] < mine;
    if (done + LOCAL_ID < size) {
      keys_out[start + place] = keys[start + e];
      if (HAS_VALUES) values_out[start + place] = values[start + e];
    }
  }
}
