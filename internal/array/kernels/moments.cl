// An ACC describes some elements: x is one of them, y their mean less x, z their squared distances
// from the mean, and w their number. No large numbers are subtracted, so a large mean costs no digits.
INLINE ACC moments_of(REAL value) { return (ACC)(value, 0, value - value, 1); }

// Chan, Golub and LeVeque's formula.
INLINE ACC merge_moments(ACC a, ACC b) {
  REAL count = a.w + b.w, distance = (b.x - a.x) + (b.y - a.y), move = distance * (b.w / count);
  return (ACC)(a.x, a.y + move, a.z + b.z + distance * move * a.w, count);
}

INLINE ACC moments_of_four(REAL a, REAL b, REAL c, REAL d) {
  b -= a, c -= a, d -= a;
  REAL mean = (b + c + d) * (REAL)0.25f;
  b -= mean, c -= mean, d -= mean;
  return (ACC)(a, mean, mean * mean + b * b + c * c + d * d, 4);
}
