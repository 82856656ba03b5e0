// Usage: cases NAME private|shared
#include "harness.h"

#ifndef _WIN32
#include <sys/wait.h>
#endif

bool shared;
_Thread_local presence_error *error;
_Thread_local presence_text out;

static struct {
  const char *name;
  void (*run)(void);
} tests[128];
static size_t test_count;

void register_test(const char *name, void (*run)(void)) {
  CHECK(test_count < sizeof tests / sizeof *tests);
  tests[test_count].name = name;
  tests[test_count++].run = run;
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  shared = strcmp(argv[2], "shared") == 0;
  for (size_t i = 0; i < test_count; i++) {
    if (strcmp(tests[i].name, argv[1]) != 0) continue;
    tests[i].run();
    return 0;
  }
  return 2;
}

void check(bool passed, const char *what, const char *file, int line) {
  if (passed) return;
  fprintf(stderr, "%s:%d: expected %s\n", file, line, what);
  if (error)
    fprintf(stderr, "%s: %s\n", presence_code_name(presence_error_code(error)),
            presence_error_message(error).ptr);
  if (out.ptr) fprintf(stderr, "out: %s\n", out.ptr);
  _exit(1);
}

void expect(presence_code code, presence_code wanted, const char *field, const char *file,
            int line) {
  check(code == wanted, presence_code_name(wanted), file, line);
  check(presence_error_code(error) == wanted, "an error object on failure alone", file, line);
  if (code == PRESENCE_OK) return;
  check(equal(presence_error_field(error), field), field ? field : "no field", file, line);
  check(presence_error_message(error).len > 0 && !out.ptr, "a message and no result", file, line);
  presence_error_free(error);
  error = NULL;
}

bool take(const char *part) {
  bool found = out.ptr && strlen(out.ptr) == out.len && strstr(out.ptr, part);
  if (found) presence_text_free(&out);
  return found;
}

bool equal(presence_str text, const char *wanted) {
  if (!text.ptr || !wanted) return text.ptr == wanted && text.len == 0;
  return text.len == strlen(wanted) && strcmp(text.ptr, wanted) == 0;
}

presence_code try_table(presence_options options, presence_table **table) {
  static int made;
  char store[32];
  snprintf(store, sizeof store, "store-%d", made++);
  options.struct_size = sizeof options;
  options.busy_timeout_ms = PATIENCE_MS;
  if (!shared) return presence_new(&options, table, &error);
  options.store = S(store);
  return presence_open(&options, table, &error);
}

presence_table *table_with(presence_options options) {
  presence_table *table;
  OK(try_table(options, &table));
  return table;
}

presence_table *new_table(void) { return table_with((presence_options){0}); }

static int64_t read_clock(void *now) { return *(int64_t *)now; }

presence_table *table_at(int64_t *now) {
  return table_with((presence_options){.clock = read_clock, .userdata = now});
}

presence_watcher *new_watcher(presence_table *table) {
  presence_watcher *watcher;
  OK(presence_watch(table, PRESENCE_NONE, 0, &watcher, &error));
  skip_change(watcher, PRESENCE_EVENT_HELLO);
  return watcher;
}

presence_change *next_change(presence_watcher *watcher, presence_event wanted) {
  presence_change *change;
  OK(presence_watcher_next(watcher, PATIENCE_MS, &change, &error));
  check(presence_change_event(change) == wanted, presence_event_name(wanted), __FILE__, __LINE__);
  return change;
}

void skip_change(presence_watcher *watcher, presence_event wanted) {
  presence_change_free(next_change(watcher, wanted));
}

size_t count_sessions(presence_table *table) {
  presence_list *list;
  OK(presence_list_new(table, 0, &list, &error));
  size_t count = presence_list_count(list);
  presence_list_free(list);
  return count;
}

#ifndef _WIN32
void expect_clean_exit(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}
#endif
