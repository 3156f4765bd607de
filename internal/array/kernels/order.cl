// Maps the bits of a KEY to an unsigned integer that sorts as the value does.
// The host sets SIGN for signed and floating types, and INFINITE for floating ones.
INLINE KEY rank_of(KEY bits) {
#ifdef INFINITE
  KEY magnitude = bits & (KEY)~SIGN;
  // Both zeros rank alike, and every NaN comes last.
  if (magnitude > INFINITE) return (KEY)-1;
  KEY rank = bits & SIGN ? SIGN - magnitude : SIGN + magnitude;
#else
  KEY rank = bits ^ SIGN;
#endif
  return DESCENDING ? (KEY)~rank : rank;
}
