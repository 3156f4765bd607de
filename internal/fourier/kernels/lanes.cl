// On a CPU, a VALUE holds the same point of LANES lines.
#define EACH_LANE(z) (VALUE)(z, z, z, z, z, z, z, z)
// Code that is not inlined or unrolled builds sooner.
#define APART static __attribute__((noinline))
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

INLINE VALUE times_i(VALUE a) { return a.s1032547698badcfe * EACH_LANE((COMPLEX)(-1, 1)); }
INLINE VALUE times(VALUE a, COMPLEX w) { return a * w.x + times_i(a) * w.y; }
INLINE VALUE lane_product(VALUE a, VALUE b) { return a * b.s0022446688aaccee + times_i(a) * b.s1133557799bbddff; }

// How a CPU moves its lines between global memory and a tile. Lines from `used` on repeat the last.

INLINE bool is_plain(const End *end) { return !end->bounded && !end->has_factor; }

// Ends that are not plain go point by point, in stretches that stay in the nearest cache. Points far apart may share its sets.
INLINE uint stretch_for(ulong step) { return step == 1 ? 64 : 4; }

// Each call has a constant form, and so loses the code of the others.
INLINE void fetch_all(Pass pass, uint form, VALUE *tile, const Line *line, uint used) {
  pass.in.form = form;
  for (uint start = 0, stretch = stretch_for(in_step(&pass) * pass.inner); start < pass.size; start += stretch)
    for (uint lane = 0; lane < used; lane++) {
      Line here = line[lane];
      ROLLED for (uint p = start; p < min(start + stretch, pass.size); p++) ((COMPLEX *)(tile + p))[lane] = fetch(&pass, here, p, 0);
    }
}

INLINE void emit_all(Pass pass, uint form, const VALUE *tile, const Line *line, uint used) {
  pass.out.form = form;
  for (uint start = 0, stretch = stretch_for(pass.done * pass.inner); start < pass.size; start += stretch)
    for (uint lane = 0; lane < used; lane++) {
      Line here = line[lane];
      ROLLED for (uint p = start; p < min(start + stretch, pass.size); p++) emit(&pass, here, p, 0, ((const COMPLEX *)(tile + p))[lane]);
    }
}

// fold_all is fold for whole lines, which have a point past their size.
APART void fold_all(const Pass *pass, VALUE *tile) {
  VALUE flip = EACH_LANE((COMPLEX)(1, -1));
  for (uint k = 0; 2 * k <= pass->size; k++) {
    VALUE a = tile[k], b = tile[pass->size - k] * flip, turned = times_i(times(a - b, root(pass, k)));
    tile[pass->size - k] = (a + b + turned) * flip;
    tile[k] = a + b - turned;
  }
}

APART void copy_in(const Pass *shared, VALUE *tile, const Line *line, uint used) {
  const Pass own = *shared, *pass = &own;
  bool folds = own.in.form == FORM_FOLDED && own.size == own.length;
  if (!is_plain(&own.in) || (own.in.form != FORM_COMPLEX && !folds)) {
    for (uint p = 0; used < LANES && p < own.size; p++) tile[p] = 0;
#define FETCH(FORM) if (own.in.form == FORM) fetch_all(own, FORM, tile, line, used);
    FETCH(FORM_COMPLEX) FETCH(FORM_REAL) FETCH(FORM_HERMITIAN) FETCH(FORM_FOLDED)
    return;
  }
  global const COMPLEX *x[LANES];
  UNROLL for (uint lane = 0; lane < LANES; lane++) x[lane] = (global const COMPLEX *)own.in.data + element(pass, &own.in, line[lane], line[lane].index);
  ulong step = in_step(pass) * own.inner, count = own.size + folds;
  VALUE sign = EACH_LANE((COMPLEX)(1, own.in.sign));
  if (used == LANES && x[LANES - 1] - x[0] == LANES - 1) {
    for (ulong p = 0; p < count; p++) tile[p] = vload16(0, (global const REAL *)(x[0] + p * step)) * sign;
  } else {
    for (ulong p = 0, at = 0; p < count; p++, at += step)
      tile[p] = (VALUE)(x[0][at], x[1][at], x[2][at], x[3][at], x[4][at], x[5][at], x[6][at], x[7][at]) * sign;
  }
  if (folds) {
    tile[0].odd = tile[own.size].odd = 0;
    fold_all(shared, tile);
  }
}

APART void copy_out(const Pass *shared, VALUE *tile, const Line *line, uint used) {
  const Pass own = *shared, *pass = &own;
  bool folds = own.out.form == FORM_FOLDED;
  if (folds) {
    tile[own.size] = tile[0];
    fold_all(shared, tile);
  } else if (own.out.form == FORM_REAL) {
    emit_all(own, FORM_REAL, tile, line, used);
    return;
  } else if (!is_plain(&own.out)) {
    emit_all(own, FORM_COMPLEX, tile, line, used);
    return;
  }
  global COMPLEX *y[LANES];
  UNROLL for (uint lane = 0; lane < LANES; lane++) y[lane] = (global COMPLEX *)own.out.data + element(pass, &own.out, line[lane], out_start(pass, line[lane]));
  ulong step = own.done * own.inner, count = own.size + folds;
  VALUE scale = EACH_LANE((COMPLEX)(own.scale, own.scale * own.out.sign));
  if (used == LANES && y[LANES - 1] - y[0] == LANES - 1) {
    for (ulong p = 0; p < count; p++) vstore16(tile[p] * scale, 0, (global REAL *)(y[0] + p * step));
    return;
  }
  for (ulong p = 0, at = 0; p < count; p++, at += step) {
    VALUE v = tile[p] * scale;
    y[7][at] = v.sef, y[6][at] = v.scd, y[5][at] = v.sab, y[4][at] = v.s89, y[3][at] = v.s67, y[2][at] = v.s45, y[1][at] = v.s23, y[0][at] = v.s01;
  }
}
