/* Uses two translated designs from C, as their manual says. Takes the folder that they are in. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixed.h"
#include "sized.h"

/* The linker sends the kernels' allocations here. */
static int allocations;
void* __real_aligned_alloc(size_t alignment, size_t size);
void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  ++allocations;
  return __real_aligned_alloc(alignment, size);
}

static fixed_instance* create_fixed(const char* folder, const char* file) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, file);
  return fixed_create(path);
}

/* total += x, then y = (total reversed) times a matrix of ones, which is in the weights file. */
static void check_fixed(const char* folder) {
  assert(fixed_create(NULL) == NULL);
  assert(create_fixed(folder, "absent.weights") == NULL);
  assert(create_fixed(folder, "short.weights") == NULL);
  assert(create_fixed(folder, "damaged.weights") == NULL);
  fixed_instance* first = create_fixed(folder, "fixed.weights");
  fixed_instance* second = create_fixed(folder, "fixed.weights");
  assert(first != NULL && second != NULL);

  /* One element off any wider alignment, with a guard at each end of the output. */
  static _Alignas(64) float x[1 + 64 * 50];
  static _Alignas(64) float y[1 + 64 * 41 + 1];
  for (int n = 1; n <= 64 * 50; ++n) x[n] = 2;
  const int before = allocations;
  assert(fixed_run(first, x + 1, y + 1) == 0 && y[1] == 50 * 3 + 0);
  assert(fixed_run(first, x + 1, y + 1) == 0 && y[64 * 41] == 50 * 5 + 40);
  assert(fixed_run(second, x + 1, y + 1) == 0 && y[1] == 50 * 3);
  assert(y[0] == 0 && y[1 + 64 * 41] == 0 && allocations == before);

  float* total = fixed_state(first, "total");
  assert(total[0] == 5 && fixed_state(first, "absent") == NULL && fixed_state(first, NULL) == NULL);
  total[63 * 50] = 105;
  assert(fixed_run(first, x + 1, y + 1) == 0 && y[1] == 50 * 7 + 100);
  fixed_reset(first);
  assert(total[0] == 1);
  fixed_destroy(first);
  fixed_destroy(second);
  fixed_destroy(NULL);
}

/* y = the squares of x[i + 1] - x[i], picked by `at`; N must be even. */
static void check_sized(void) {
  sized_instance* sized = sized_create(NULL);
  const double x[] = {1, 3, 7, 15};
  int32_t at = 2;
  double y = -1;
  assert(sized_run(sized, 4, x, &at, &y) == 0 && y == 64);
  const int before = allocations;
  at = 0;
  assert(sized_run(sized, 2, x, &at, &y) == 0 && y == 4 && allocations == before);

  y = -1;
  assert(strstr(sized_message(sized_run(sized, -2, x, &at, &y)), "negative") != NULL);
  assert(strstr(sized_message(sized_run(sized, 0, x, &at, &y)), "negative") != NULL);
  assert(strstr(sized_message(sized_run(sized, INT64_MAX - 1, x, &at, &y)), "too large") != NULL);
  assert(strstr(sized_message(sized_run(sized, (INT64_C(1) << 48) + 2, x, &at, &y)), "too large") != NULL);
  assert(strstr(sized_message(sized_run(sized, 3, x, &at, &y)), "N % 2") != NULL);
  at = 3;
  assert(strstr(sized_message(sized_run(sized, 4, x, &at, &y)), "outside its axis") != NULL);
  assert(y == -1);
  sized_destroy(sized);
}

int main(int argc, char** argv) {
  assert(argc == 2);
  check_fixed(argv[1]);
  check_sized();
  puts("done");
  return 0;
}
