// The kernel of CPUs, for every length. A work-item copies LANES lines into an array that stays in its
// cache, takes them through the stages, and copies them out.

#define STAGE(RADIX)                                                                                        \
  APART void stage##RADIX(VALUE *to, const VALUE *from, uint count, uint done, global const COMPLEX *twiddles) { \
    for (size_t block = 0; block < count; block += done)                                                    \
      for (size_t k = 0; k < done; k++) {                                                                   \
        VALUE v[RADIX];                                                                                     \
        UNROLL for (size_t r = 0; r < RADIX; r++) v[r] = from[block + k + r * count];                       \
        if (k > 0) {                                                                                        \
          UNROLL for (size_t r = 1; r < RADIX; r++) v[r] = times(v[r], twiddles[(r - 1) * done + k]);       \
        }                                                                                                   \
        butterfly##RADIX(v);                                                                                \
        UNROLL for (size_t r = 0; r < RADIX; r++) to[block * RADIX + k + r * done] = v[r];                  \
      }                                                                                                     \
  }
EACH_BUTTERFLY(STAGE)

// odd_stage is the loop form of oddTransform in butterfly.go.
APART void odd_stage(VALUE *to, const VALUE *from, uint count, uint done, global const COMPLEX *twiddles, uint radix) {
  global const COMPLEX *own_roots = twiddles + (radix - 1) * done;
  VALUE sums[LARGEST_PRIME / 2 + 1], differences[LARGEST_PRIME / 2 + 1];
  for (uint block = 0; block < count; block += done)
    for (uint k = 0; k < done; k++) {
      const VALUE *x = from + block + k;
      VALUE *y = to + block * radix + k, total = x[0];
      for (uint r = 1; 2 * r < radix; r++) {
        VALUE a = times(x[r * count], twiddles[(r - 1) * done + k]);
        VALUE b = times(x[(radix - r) * count], twiddles[(radix - r - 1) * done + k]);
        total += sums[r] = a + b;
        differences[r] = times_i(a - b);
      }
      y[0] = total;
      for (uint f = 1; 2 * f < radix; f++) {
        VALUE even = x[0], odd = 0;
        for (uint r = 1, angle = f; 2 * r < radix; r++, angle += angle + f < radix ? f : f - radix) {
          even += sums[r] * own_roots[angle].x;
          odd += differences[r] * own_roots[angle].y;
        }
        y[f * done] = even + odd;
        y[(radix - f) * done] = even - odd;
      }
    }
}

APART VALUE roots_of(const Pass *pass, const Line *line, uint point) {
  VALUE all;
  for (uint lane = 0; lane < LANES; lane++) ((COMPLEX *)&all)[lane] = root(pass, line[lane].turn * point);
  return all;
}

// twist applies the factors that join a pass to the ones before. Each is a product of two, to save looking them up.
APART void twist(const Pass *pass, VALUE *tile, const Line *line) {
  VALUE fine[16];
  for (uint p = 0; p < min(16u, pass->size); p++) fine[p] = roots_of(pass, line, p);
  for (uint start = 0; start < pass->size; start += 16) {
    VALUE coarse = roots_of(pass, line, start);
    for (uint p = start; p < min(start + 16, pass->size); p++) tile[p] = lane_product(tile[p], lane_product(coarse, fine[p - start]));
  }
}

// next_line saves the divisions of line_of.
INLINE Line next_line(const Pass *pass, Line line) {
  if (++line.inner < pass->inner) return line;
  line.inner = 0;
  if (++line.turn == pass->done) line.turn = 0;
  if (++line.index * pass->size == pass->length) line.index = 0, line.outer++;
  return line;
}

// unpair does a pass whose lines have one point each, and so need no tile.
APART void unpair(const Pass *shared, ulong first, ulong end) {
  Pass pass = *shared;
  pass.in.form = FORM_PAIRED, pass.out.form = FORM_COMPLEX, pass.out.has_factor = pass.out.bounded = false;
  pass.inner = pass.size = pass.done = 1;
  for (Line line = line_of(&pass, first); first < end; first++, line = next_line(&pass, line)) emit(&pass, line, 0, 0, fetch(&pass, line, 0, 0));
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void fft(PARAMETERS, ulong radices) {
  Pass pass = PASS;
  VALUE tiles[2 * (CAPACITY + 1)];
  ulong first = group_of(&pass) * numbers.sd, end = min(lines, first + numbers.sd);
  if (pass.in.form == FORM_PAIRED) {
    unpair(&pass, first, end);
    return;
  }
  for (Line next = line_of(&pass, first); first < end; first += LANES) {
    uint used = min(end - first, (ulong)LANES), done = 1;
    Line line[LANES];
    for (uint lane = 0; lane < LANES; lane++) {
      line[lane] = lane < used ? next : line[used - 1];
      next = next_line(&pass, next);
    }
    VALUE *from = tiles, *to = tiles + pass.size + 1;
    copy_in(&pass, from, line, used);
    if (pass.done > 1) twist(&pass, from, line);
    global const COMPLEX *table = twiddles;
    for (ulong left = radices; left != 0; left >>= 8) {
      uint radix = left & 255, count = pass.size / radix;
#define CASE(RADIX) case RADIX: stage##RADIX(to, from, count, done, table); break;
      switch (radix) {
        EACH_BUTTERFLY(CASE)
        default: odd_stage(to, from, count, done, table, radix);
      }
      table += (radix - 1) * done + radix;
      done *= radix;
      VALUE *result = to;
      to = from, from = result;
    }
    copy_out(&pass, from, line, used);
  }
}
