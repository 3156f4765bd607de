// The ACC of four elements whose places are apart by a distance. Comparing them as numbers takes fewer steps than ranking each.
INLINE ACC first_of_four(KEY a, KEY b, KEY c, KEY d, INDEX place, uint distance) {
  NUMBER values[4] = {AS_NUMBER(a), AS_NUMBER(b), AS_NUMBER(c), AS_NUMBER(d)}, best = values[0];
  uint turn = 0;
  UNROLL for (uint s = 1; s < 4; s++) {
    // A NaN beats any number, and nothing beats a NaN.
    bool beats = !(DESCENDING ? values[s] >= best : values[s] <= best) & (best == best);
    best = beats ? values[s] : best, turn = beats ? s : turn;
  }
  return TERM_OF(AS_KEY(best), place + turn * distance);
}
