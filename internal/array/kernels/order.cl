// Maps the bits of a KEY to an unsigned integer that sorts as the value does.
// The host sets SIGN for signed and floating types, and INFINITE for floating ones.
INLINE KEY rank_of(KEY bits) {
#ifdef INFINITE
  KEY magnitude = bits & (KEY)~SIGN;
  // Both zeros rank alike, and every NaN comes last.
  KEY rank = ((bits & SIGN) != 0) != DESCENDING ? SIGN - magnitude : SIGN + magnitude;
  return magnitude > INFINITE ? (KEY)-1 : rank;
#else
  return bits ^ (KEY)(DESCENDING ? ~SIGN : SIGN);
#endif
}
