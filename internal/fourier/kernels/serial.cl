// The kernel of CPUs, for every length. A work-item copies LANES lines into an array that stays in its
// cache, takes them through the stages, and copies them out.
#define APART static __attribute__((noinline))
#define PLAIN_LOOP _Pragma("unroll 1")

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

INLINE bool is_plain(const End *end) { return end->form == FORM_COMPLEX && !end->bounded && !end->has_factor; }

// Ends that are not plain go point by point, in stretches that stay in the nearest cache.
#define STRETCH 64u

// Each call has a constant form, and so loses the code of the others.
INLINE void fetch_all(Pass pass, uint form, VALUE *tile, const Line *line, uint used) {
  pass.in.form = form;
  for (uint start = 0; start < pass.size; start += STRETCH)
    for (uint lane = 0; lane < used; lane++) {
      Line here = line[lane];
      PLAIN_LOOP for (uint p = start; p < min(start + STRETCH, pass.size); p++) ((COMPLEX *)(tile + p))[lane] = fetch(&pass, here, p, 0);
    }
}

INLINE void emit_all(Pass pass, uint form, const VALUE *tile, const Line *line, uint used) {
  pass.out.form = form;
  uint count = form == FORM_FOLDED ? pass.size / 2 + 1 : pass.size;
  for (uint start = 0; start < count; start += STRETCH)
    for (uint lane = 0; lane < used; lane++) {
      const COMPLEX *v = (const COMPLEX *)tile + lane;
      Line here = line[lane];
      PLAIN_LOOP for (uint p = start; p < min(start + STRETCH, count); p++) {
        if (form == FORM_FOLDED) {
          emit_folded(&pass, here, p, v[p * LANES], v[(p ? pass.size - p : 0) * LANES]);
        } else {
          emit(&pass, here, p, 0, v[p * LANES]);
        }
      }
    }
}

// Lines from `used` on repeat the last.
APART void copy_in(const Pass *shared, VALUE *tile, const Line *line, uint used) {
  const Pass own = *shared, *pass = &own;
  if (!is_plain(&pass->in)) {
    for (uint p = 0; used < LANES && p < pass->size; p++) tile[p] = 0;
#define FETCH(FORM) if (own.in.form == FORM) fetch_all(own, FORM, tile, line, used);
    FETCH(FORM_COMPLEX) FETCH(FORM_REAL) FETCH(FORM_HERMITIAN) FETCH(FORM_FOLDED) FETCH(FORM_PAIRED)
    return;
  }
  global const COMPLEX *x[LANES];
  UNROLL for (uint lane = 0; lane < LANES; lane++) x[lane] = (global const COMPLEX *)pass->in.data + element(pass, &pass->in, line[lane], line[lane].index);
  ulong step = in_step(pass) * pass->inner;
  VALUE sign = EACH_LANE((COMPLEX)(1, pass->in.sign));
  if (used == LANES && x[LANES - 1] - x[0] == LANES - 1) {
    for (ulong p = 0; p < pass->size; p++) tile[p] = vload16(0, (global const REAL *)(x[0] + p * step)) * sign;
    return;
  }
  for (ulong p = 0, at = 0; p < pass->size; p++, at += step)
    tile[p] = (VALUE)(x[0][at], x[1][at], x[2][at], x[3][at], x[4][at], x[5][at], x[6][at], x[7][at]) * sign;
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

APART void copy_out(const Pass *shared, const VALUE *tile, const Line *line, uint used) {
  const Pass own = *shared, *pass = &own;
  if (!is_plain(&pass->out)) {
#define EMIT(FORM) if (own.out.form == FORM) emit_all(own, FORM, tile, line, used);
    EMIT(FORM_COMPLEX) EMIT(FORM_REAL) EMIT(FORM_FOLDED)
    return;
  }
  global COMPLEX *y[LANES];
  UNROLL for (uint lane = 0; lane < LANES; lane++) y[lane] = (global COMPLEX *)pass->out.data + element(pass, &pass->out, line[lane], out_start(pass, line[lane]));
  ulong step = pass->done * pass->inner;
  VALUE scale = EACH_LANE((COMPLEX)(pass->scale, pass->scale * pass->out.sign));
  if (used == LANES && y[LANES - 1] - y[0] == LANES - 1) {
    for (ulong p = 0; p < pass->size; p++) vstore16(tile[p] * scale, 0, (global REAL *)(y[0] + p * step));
    return;
  }
  for (ulong p = 0, at = 0; p < pass->size; p++, at += step) {
    VALUE v = tile[p] * scale;
    y[7][at] = v.sef, y[6][at] = v.scd, y[5][at] = v.sab, y[4][at] = v.s89, y[3][at] = v.s67, y[2][at] = v.s45, y[1][at] = v.s23, y[0][at] = v.s01;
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

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void fft(PARAMETERS, ulong radices) {
  Pass pass = PASS;
  VALUE tiles[2 * CAPACITY];
  ulong first = group_of(&pass) * numbers.sd, end = min(lines, first + numbers.sd);
  for (Line next = line_of(&pass, first); first < end; first += LANES) {
    uint used = min(end - first, (ulong)LANES), done = 1;
    Line line[LANES];
    for (uint lane = 0; lane < LANES; lane++) {
      line[lane] = lane < used ? next : line[used - 1];
      next = next_line(&pass, next);
    }
    VALUE *from = tiles, *to = tiles + pass.size;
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
