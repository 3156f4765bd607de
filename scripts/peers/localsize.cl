// Kernels for localsize.js. All take the same arguments: an output, two inputs and the range.
#define ARGS global float *out, global const float *a, global const float *b, int w, int h, int d
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define Z ((int)get_global_id(2))
#define AT(x, y) a[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)]
#define AT3(x, y, z) a[(clamp(z, 0, d - 1) * h + clamp(y, 0, h - 1)) * w + clamp(x, 0, w - 1)]

// The heuristic was designed on the kernels from here to "held out".

kernel void saxpy(ARGS) { out[X] = 2 * a[X] + b[X]; }

kernel void gather(ARGS) { out[X] = a[(uint)X * 2654435761u % w]; }

kernel void logistic(ARGS) {
  float value = a[X];
  for (int i = 0; i < 64; i++) value = 3.7f * value * (1 - value);
  out[X] = value;
}

kernel void matvec(ARGS) {
  float sum = 0;
  for (int k = 0; k < 512; k++) sum += a[k * w + X] * b[k];
  out[X] = sum;
}

kernel void add2d(ARGS) { out[Y * w + X] = a[Y * w + X] + b[Y * w + X]; }

kernel void addByRows(ARGS) { out[X * h + Y] = a[X * h + Y] + b[X * h + Y]; }

kernel void transpose(ARGS) { out[X * h + Y] = a[Y * w + X]; }

kernel void stencil5(ARGS) {
  out[Y * w + X] = AT(X - 1, Y) + AT(X + 1, Y) + AT(X, Y - 1) + AT(X, Y + 1) - 4 * AT(X, Y);
}

kernel void convolve(ARGS) {
  float sum = 0;
  for (int j = 0; j < 5; j++)
    for (int i = 0; i < 5; i++) sum += b[j * 5 + i] * AT(X + i - 2, Y + j - 2);
  out[Y * w + X] = sum;
}

kernel void matmul(ARGS) {
  float sum = 0;
  for (int k = 0; k < w; k++) sum += a[Y * w + k] * b[k * w + X];
  out[Y * w + X] = sum;
}

kernel void mandelbrot(ARGS) {
  float2 c = (float2)(3.0f * X / w - 2, 2.0f * Y / h - 1), z = 0;
  int steps = 0;
  for (; steps < 100 && dot(z, z) < 4; steps++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  out[Y * w + X] = steps;
}

kernel void stencil7(ARGS) {
  out[(Z * h + Y) * w + X] = AT3(X - 1, Y, Z) + AT3(X + 1, Y, Z) + AT3(X, Y - 1, Z) + AT3(X, Y + 1, Z) +
                             AT3(X, Y, Z - 1) + AT3(X, Y, Z + 1) - 6 * AT3(X, Y, Z);
}

kernel void reverseAxes(ARGS) { out[(X * h + Y) * d + Z] = a[(Z * h + Y) * w + X]; }

kernel void scalePlanes(ARGS) { out[(Z * h + Y) * w + X] = a[(Z * h + Y) * w + X] * b[Z]; }

// Held out: no constant of the heuristic is fitted to these.

kernel void movingAverage(ARGS) {
  float sum = 0;
  for (int i = 0; i < 8; i++) sum += a[min(X + i, w - 1)];
  out[X] = sum / 8;
}

kernel void rotate30(ARGS) {
  float x = X - w / 2, y = Y - h / 2;
  out[Y * w + X] = AT((int)(0.866f * x - 0.5f * y) + w / 2, (int)(0.5f * x + 0.866f * y) + h / 2);
}

kernel void sobel(ARGS) {
  float corner = AT(X + 1, Y + 1) - AT(X - 1, Y - 1), other = AT(X + 1, Y - 1) - AT(X - 1, Y + 1);
  float dx = corner + other + 2 * (AT(X + 1, Y) - AT(X - 1, Y));
  float dy = corner - other + 2 * (AT(X, Y + 1) - AT(X, Y - 1));
  out[Y * w + X] = sqrt(dx * dx + dy * dy);
}

kernel void distances(ARGS) {
  float sum = 0;
  for (int k = 0; k < 16; k++) {
    float gap = a[X * 16 + k] - b[Y * 16 + k];
    sum += gap * gap;
  }
  out[Y * w + X] = sum;
}

kernel void outerProduct(ARGS) { out[Y * w + X] = a[X] * b[Y]; }

kernel void boxFilter3d(ARGS) {
  float sum = 0;
  for (int k = -1; k <= 1; k++)
    for (int j = -1; j <= 1; j++)
      for (int i = -1; i <= 1; i++) sum += AT3(X + i, Y + j, Z + k);
  out[(Z * h + Y) * w + X] = sum / 27;
}

kernel void transposePlanes(ARGS) { out[(Z * w + X) * h + Y] = a[(Z * h + Y) * w + X]; }
