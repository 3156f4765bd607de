// How a pass finds, reads and writes the points of its lines. plan.go explains the names.
// A GPU's kernel overwrites much of its Pass with constants, and so loses most of the branches here.
enum { FORM_COMPLEX, FORM_REAL, FORM_HERMITIAN, FORM_FOLDED, FORM_PAIRED };

typedef struct {
  global REAL *data;
  global const COMPLEX *factor;
  uint form, extent, count;
  REAL sign;
  bool bounded, has_factor;
} End;

typedef struct {
  End in, out;
  global const COMPLEX *roots;
  ulong inner;
  uint length, size, done, period, shift, backwards;
  REAL scale;
} Pass;

#define PARAMETERS                                                                                   \
  global REAL *out, global const REAL *in, global const COMPLEX *restrict twiddles,                  \
      global const COMPLEX *restrict roots, global const COMPLEX *restrict in_factor,                \
      global const COMPLEX *restrict out_factor, ulong lines, ulong inner, REAL scale, uint16 numbers
#define END(data, factor, n) {(global REAL *)data, factor, n.x, n.y, n.z, n.w ? -1 : 1, n.z < numbers.s0, factor != 0}
#define PASS                                                                                         \
  {END(in, in_factor, numbers.s4567), END(out, out_factor, numbers.s89ab), roots, inner, numbers.s0, \
   numbers.s1, numbers.s2, numbers.s3, numbers.sc, numbers.se, scale}

// Line is one transform of pass->size points. It is number `index` of those along its axis, and turn is index % done.
typedef struct {
  ulong outer, inner;
  uint index, turn;
} Line;

INLINE ulong group_of(const Pass *pass) { return pass->backwards ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0); }

INLINE Line line_of(const Pass *pass, ulong number) {
  ulong row = number / pass->inner, outer = row / (pass->length / pass->size);
  uint index = row - outer * (pass->length / pass->size);
  Line line = {outer, number - row * pass->inner, index, index % pass->done};
  return line;
}

INLINE ulong element(const Pass *pass, const End *end, Line line, uint position) {
  return (line.outer * end->extent + position) * pass->inner + line.inner;
}

// Where a line's points start along the axis, and how far apart they are.
INLINE uint in_step(const Pass *pass) { return pass->length / pass->size; }
INLINE uint out_start(const Pass *pass, Line line) { return (line.index - line.turn) * pass->size + line.turn; }

INLINE COMPLEX complex_times_i(COMPLEX a) { return (COMPLEX)(-a.y, a.x); }
INLINE COMPLEX conjugate(COMPLEX a) { return (COMPLEX)(a.x, -a.y); }
INLINE COMPLEX complex_product(COMPLEX a, COMPLEX b) { return a * b.x + complex_times_i(a) * b.y; }

INLINE COMPLEX root(const Pass *pass, uint k) {
  if (pass->shift == 0) return pass->roots[k];
  uint step = 1u << pass->shift;
  COMPLEX coarse = pass->roots[step + (k >> pass->shift)];
  return coarse + complex_product(coarse, pass->roots[k & (step - 1)]);
}

// fold goes between the spectrum of a real signal and that of its pairs, either way. b is the mirror image of a, which is at k.
INLINE COMPLEX fold(const Pass *pass, uint k, COMPLEX a, COMPLEX b) {
  return a + conjugate(b) - complex_times_i(complex_product(a - conjugate(b), root(pass, k)));
}

INLINE COMPLEX read_at(const Pass *pass, Line line, uint position, uint skip) {
  ulong at = element(pass, &pass->in, line, position) + skip * pass->inner;
  if (pass->in.form == FORM_REAL) return (COMPLEX)(pass->in.data[at], 0);
  COMPLEX value = ((global const COMPLEX *)pass->in.data)[at];
  return (COMPLEX)(value.x, value.y * pass->in.sign);
}

// fetch reads point number point + offset of a line. They come apart so that a constant offset stays one in the address.
INLINE COMPLEX fetch(const Pass *pass, Line line, uint point, uint offset) {
  const End *in = &pass->in;
  uint start = line.index + point * in_step(pass), skip = offset * in_step(pass), position = start + skip, period = pass->period;
  COMPLEX value;
  if (in->form == FORM_PAIRED) {
    return fold(pass, position, read_at(pass, line, position == period ? 0 : position, 0), read_at(pass, line, position ? period - position : 0, 0));
  }
  bool mirrored = in->form == FORM_HERMITIAN && position > period / 2;
  uint source = mirrored ? period - position : position; // past the period it wraps around, and is outside too
  bool outside = in->bounded && (source >= in->count || position >= period);
  if (outside) source = position = 0;
  if (in->form == FORM_HERMITIAN) {
    value = read_at(pass, line, source, 0);
    value.y = source == 0 || 2 * source == period ? 0 : mirrored ? -value.y : value.y;
  } else {
    value = in->bounded ? read_at(pass, line, source, 0) : read_at(pass, line, start, skip);
  }
  if (in->form == FORM_FOLDED) {
    COMPLEX mirror = read_at(pass, line, period - source, 0);
    if (source == 0) value.y = mirror.y = 0;
    value = fold(pass, source, value, mirror);
  }
  if (in->has_factor) value = complex_product(value, in->factor[position]);
  return outside ? (COMPLEX)0 : value;
}

INLINE void emit(const Pass *pass, Line line, uint point, uint offset, COMPLEX value) {
  const End *out = &pass->out;
  uint start = out_start(pass, line) + point * pass->done, skip = offset * pass->done;
  if (out->bounded && start + skip >= out->count) return;
  if (out->has_factor) value = complex_product(conjugate(value), (out->factor + start)[skip]);
  ulong at = element(pass, out, line, start) + skip * pass->inner;
  if (out->form == FORM_REAL) {
    out->data[at] = value.x * pass->scale;
  } else {
    ((global COMPLEX *)out->data)[at] = value * (COMPLEX)(pass->scale, pass->scale * out->sign);
  }
}

// emit_folded writes two points of a real signal's spectrum, given point k of its pairs' and the mirror image of that.
INLINE void emit_folded(const Pass *pass, Line line, uint k, COMPLEX a, COMPLEX b) {
  global COMPLEX *row = (global COMPLEX *)pass->out.data + line.outer * pass->out.extent;
  COMPLEX sum = a + conjugate(b), turned = complex_times_i(complex_product(a - conjugate(b), root(pass, k)));
  row[pass->size - k] = conjugate(sum + turned) * pass->scale;
  row[k] = (sum - turned) * pass->scale;
}
