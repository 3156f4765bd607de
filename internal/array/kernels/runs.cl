// Quicker ways for a CPU through elements that it can read twice, as they stay in its cache.
// They stand in for combine, whose operands would not fit vector lanes. ELEMENT(p, i) reads one.
#ifdef KEY

#define BLOCK 256

INLINE KEY highest(global const KEY *row, ulong count) {
  KEY most = 0;
  for (ulong k = 0; k < count; k++) {
    KEY rank = rank_of(row[k]);
    most = rank > most ? rank : most;
  }
  return most;
}

// Finds the first block that has the highest rank, then the first part of that, and then the element.
INLINE ACC whole_run(global const KEY *row, ulong count, INDEX first) {
  KEY best = 0;
  ulong at = 0, done = 0;
  ROLLED for (; done + BLOCK <= count; done += BLOCK) {
    KEY most = highest(row + done, BLOCK);
    if (most > best) best = most, at = done;
  }
  // The last part may go back over elements, which cannot win again.
  ROLLED for (; done < count; done += LANES) {
    KEY most = highest(row + (done + LANES < count ? done : count - LANES), LANES);
    if (most > best) best = most, at = done;
  }
  while (at + LANES < count && highest(row + at, LANES) != best) at += LANES;
  while (rank_of(row[at]) != best) at++;
  return TERM_OF(row[at], first + at);
}

#else

// The sum of the distances from shift + mean, or of their squares.
INLINE REAL distances(global const X *row, ulong count, REAL shift, REAL mean, bool squared) {
  REAL lanes[LANES] = {0}, sum = 0;
  ulong done = 0;
#define ADD_DISTANCE(to, k) { REAL d = ELEMENT(row, k) - shift - mean; to += squared ? d * d : d; }
  for (; done + LANES <= count; done += LANES)
    UNROLL for (ulong l = 0; l < LANES; l++) ADD_DISTANCE(lanes[l], done + l)
  for (; done < count; done++) ADD_DISTANCE(sum, done)
  UNROLL for (uint width = LANES / 2; width > 0; width /= 2)
    UNROLL for (uint l = 0; l < width; l++) lanes[l] += lanes[l + width];
  return lanes[0] + sum;
}

INLINE ACC whole_run(global const X *row, ulong count, INDEX first) {
  REAL shift = ELEMENT(row, 0), mean = distances(row, count, shift, 0, false) / count;
  return (ACC)(shift, mean, distances(row, count, shift, mean, true), count);
}

#define WHOLE_COLUMNS

INLINE void whole_columns(ACC *sums, global const X *x, INDEX from, INDEX step, uint count, ulong width) {
  REAL shifts[COLUMNS], means[COLUMNS], squares[COLUMNS];
#define EACH_COLUMN for (ulong c = 0; c < width; c++)
#define DISTANCE(k) (ELEMENT((x + (INDEX)(from + (k) * step)), c) - shifts[c])
  EACH_COLUMN shifts[c] = ELEMENT((x + from), c), means[c] = squares[c] = 0;
  for (uint k = 0; k < count; k++) EACH_COLUMN means[c] += DISTANCE(k);
  EACH_COLUMN means[c] /= count;
  for (uint k = 0; k < count; k++) EACH_COLUMN squares[c] += (DISTANCE(k) - means[c]) * (DISTANCE(k) - means[c]);
  EACH_COLUMN sums[c] = (ACC)(shifts[c], means[c], squares[c], count);
}

#endif
