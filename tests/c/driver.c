// Makes the calls that stdin names, one a line with tabs between the words, and answers each with
// one line of JSON: the result or the error document. An empty word is an argument left out.
// tests/processes has drivers in the other languages that speak the same.
#define _POSIX_C_SOURCE 200809L
#include <presence.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORDS = 6 };

static presence_table *table;
static presence_watcher *watcher;
static int64_t now, minted;
static char *word[WORDS];

static int64_t read_clock(void *userdata) { return *(int64_t *)userdata; }

static int32_t mint(void *userdata, char *buffer, size_t capacity) {
  (void)userdata;
  return snprintf(buffer, capacity, "arcane:session:00000000-0000-7000-8000-%012llx",
                  (unsigned long long)++minted);
}

static bool is(int index, const char *text) { return strcmp(word[index], text) == 0; }
static presence_str text(int index) { return presence_cstr(word[index]); }
static presence_str optional(int index) { return *word[index] ? text(index) : PRESENCE_NONE; }
static int64_t number(int index) { return strtoll(word[index], NULL, 10); }
static int32_t dialect(int index) {
  return is(index, "v1.23") ? PRESENCE_DIALECT_V1_23 : PRESENCE_DIALECT_V1_18;
}

// new|open STORE DIALECT MODE BUSY_MS STALE_MS. MODE "clock" injects a clock; "script" also
// numbers the refs and turns the automatic sweep off.
static presence_code make_table(presence_error **error) {
  presence_options options = {.struct_size = sizeof options,
                              .store = optional(1),
                              .dialect = dialect(2),
                              .flags = is(3, "script") ? PRESENCE_NO_AUTO_SWEEP : 0,
                              .clock = *word[3] ? read_clock : NULL,
                              .mint = is(3, "script") ? mint : NULL,
                              .busy_timeout_ms = (uint64_t)number(4),
                              .stale_after_ms = (uint64_t)number(5),
                              .userdata = &now};
  presence_free(table);
  table = NULL;
  return is(0, "new") ? presence_new(&options, &table, error)
                      : presence_open(&options, &table, error);
}

static presence_code next_change(presence_text *out, presence_error **error) {
  presence_change *change = NULL;
  presence_code code = presence_watcher_next(watcher, number(1), &change, error);
  if (code == PRESENCE_OK) code = presence_change_json(change, out, error);
  presence_change_free(change);
  return code == PRESENCE_ERR_TIMEOUT ? PRESENCE_OK : code;
}

static presence_code run(presence_text *out, presence_error **error) {
  if (is(0, "new") || is(0, "open")) return make_table(error);
  if (is(0, "at")) {  // at NOW_MS REFS_MINTED
    now = number(1);
    if (*word[2]) minted = number(2);
    return PRESENCE_OK;
  }
  if (is(0, "report")) {  // report BODY KEY PID
    presence_report_options options = {
        .struct_size = sizeof options, .key = optional(2), .pid = (uint32_t)number(3)};
    return presence_report(table, text(1), &options, out, error);
  }
  if (is(0, "watch")) {  // watch CURSOR
    presence_watcher_free(watcher);
    watcher = NULL;
    return presence_watch(table, optional(1), 0, &watcher, error);
  }
  if (is(0, "wait_done")) {  // wait_done REF TIMEOUT_MS
    presence_wait_options options = {.struct_size = sizeof options, .session = text(1)};
    return presence_wait(table, PRESENCE_UNTIL_DONE, &options, number(2), out, error);
  }
  if (is(0, "setuid") && setuid((uid_t)number(1)) == 0) return PRESENCE_OK;
  if (is(0, "next")) return next_change(out, error);  // next TIMEOUT_MS
  if (is(0, "validate_report")) return presence_validate_report(text(1), dialect(2), out, error);
  if (is(0, "validate_end")) return presence_validate_end(text(1), out, error);
  if (is(0, "end")) return presence_end(table, text(1), out, error);
  if (is(0, "end_key")) return presence_end_session(table, PRESENCE_NONE, text(1), 0, out, error);
  if (is(0, "get")) return presence_get(table, text(1), out, error);
  if (is(0, "sweep")) return presence_sweep(table, out, error);
  if (is(0, "snapshot")) return presence_snapshot(table, 0, out, error);
  if (is(0, "entries")) return presence_entries(table, 0, out, error);
  if (is(0, "health")) return presence_health(table, out, error);
  if (is(0, "status")) return presence_status(table, out, error);
  if (is(0, "cursor")) return presence_cursor(table, out, error);
  fprintf(stderr, "cannot do %s\n", word[0]);
  exit(2);
}

int main(void) {
  char *line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, stdin) > 0) {
    char *rest = line;
    for (int i = 0; i < WORDS; i++) {
      word[i] = rest;
      rest += strcspn(rest, "\t\n");
      if (*rest) *rest++ = 0;
    }
    presence_text out = {0};
    presence_error *error = NULL;
    presence_code code = run(&out, &error);
    if (code != PRESENCE_OK) presence_error_json(error, &out, NULL);
    printf(code == PRESENCE_OK && is(0, "cursor") ? "\"%s\"\n" : "%s\n",
           out.ptr ? out.ptr : "null");
    fflush(stdout);
    presence_text_free(&out);
    presence_error_free(error);
  }
  free(line);
  presence_watcher_free(watcher);
  presence_free(table);
  return 0;
}
