#include <cstdio>

#include "smooth.h"

int main() {
  const float x[5] = {0, 0, 4, 0, 0};
  float y[3] = {};
  smooth_instance* kernel = smooth_create(nullptr);
  const int status = kernel == nullptr ? 2 : smooth_run(kernel, 5, x, y);
  std::printf("%s: %g %g %g\n", smooth_message(status), y[0], y[1], y[2]);
  smooth_destroy(kernel);
  return status;
}
