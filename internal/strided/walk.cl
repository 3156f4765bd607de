// Finds the elements of several views. A kernel takes WALK_PARAMS, and starts with UNPACK_WALK.
typedef struct {
  uint size, magic, shift;
  int stride[VIEWS];
} Axis;

typedef struct {
  long start[VIEWS];
  uint count, inner_axes;
  int outer_stride[VIEWS];
  Axis axes[INNER_AXES]; // the row first
} Walk;

#define UNPACK_WALK \
  const union { uint16 chunks[CHUNK_COUNT]; Walk walk; } packed = {{CHUNKS}}; \
  const Walk *walk = &packed.walk;
#define EACH(name, count) _Pragma("unroll") for (uint name = 0; name < (count); name++)

// Sets at[k][v] to the offset of element first + k * GROUP from the start of view v.
// Returns how many elements the row has from the first on.
static inline __attribute__((always_inline)) uint locate(const Walk *walk, uint first, int at[LOCATED][VIEWS]) {
  uint rest[LOCATED], row = 0;
  EACH(k, LOCATED) {
    rest[k] = first + k * GROUP;
    EACH(v, VIEWS) at[k][v] = 0;
  }
#if GROUP == 1
  // A CPU comes here once for each row, and copies of the code would only slow the build.
  _Pragma("nounroll") for (uint a = 0; a < walk->inner_axes; a++) {
#else
  EACH(a, INNER_AXES) {
#endif
    const Axis *axis = &walk->axes[a];
    if (a == 0 || a < walk->inner_axes) EACH(k, LOCATED) {
      uint above = ((uint)((ulong)rest[k] * axis->magic >> 32) + rest[k]) >> axis->shift, place = rest[k] - above * axis->size;
      EACH(v, VIEWS) at[k][v] += place * axis->stride[v];
      rest[k] = above;
      if (a == 0 && k == 0) row = axis->size - place;
    }
  }
  EACH(k, LOCATED) EACH(v, VIEWS) at[k][v] += rest[k] * walk->outer_stride[v];
  return row;
}

// Runs a statement for each part of a row among the elements from begin up to end.
// The part has run elements from element e, which lies at at[0][v].
#define EACH_RUN(begin, end, body) \
  for (uint e = (begin), run; e < (end); e += run) { \
    int at[LOCATED][VIEWS]; \
    run = locate(walk, e, at); \
    run = run < (end) - e ? run : (end) - e; \
    body \
  }
#define STEP(v) ((long)walk->axes[0].stride[v])
