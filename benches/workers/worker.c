// The C cases: `worker BODIES report private|shared [STORE]`, as `Lab.worker` in lab.py describes.
#define _POSIX_C_SOURCE 200809L
#include <presence.h>
#include <stdio.h>
#include <time.h>

enum { MOST_BODIES = 1000 };

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int fail(const presence_error *error) {
  fprintf(stderr, "%s\n", presence_error_message(error).ptr);
  return 1;
}

int main(int argc, char **argv) {
  FILE *file = argc >= 4 ? fopen(argv[1], "r") : NULL;
  if (!file) return 2;
  static char lines[MOST_BODIES][1024];
  presence_str bodies[MOST_BODIES];
  size_t total = 0;
  for (; total < MOST_BODIES && fgets(lines[total], sizeof lines[0], file); total++)
    bodies[total] = presence_cstr(lines[total]);
  fclose(file);

  presence_error *error;
  presence_table *table;
  presence_options options = {.struct_size = sizeof options, .store = presence_cstr(argv[4])};
  if ((argv[4] ? presence_open : presence_new)(&options, &table, &error)) return fail(error);

  presence_report_options how = {.struct_size = sizeof how, .flags = PRESENCE_RECORD_ONLY};
  for (size_t count, next = 0; scanf("%zu", &count) == 1; fflush(stdout)) {
    double start = microseconds();
    for (size_t i = 0; i < count; i++) {
      presence_text record;
      if (presence_report(table, bodies[next++ % total], &how, &record, &error)) return fail(error);
      presence_text_free(&record);
    }
    printf("%f\n", (microseconds() - start) / (double)count);
  }
  presence_free(table);
  return 0;
}
