// The element-wise kernels of the fusion benchmark, for every side. In this order they keep values near 1.

kernel void scaled(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] = a * x[i];
}

kernel void saxpy(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void product(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] = y[i] * x[i] + a;
}

kernel void larger(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] = fmax(y[i], x[i] - a);
}

kernel void blend(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] += a * (x[i] - y[i]);
}

kernel void apart(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] = fabs(y[i] - x[i]) + a;
}

kernel void choose(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] = x[i] > a ? y[i] - x[i] : y[i] + a;
}

kernel void wrap(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  float sum = 3 * y[i] + x[i] + a;
  y[i] = sum - floor(sum);
}
