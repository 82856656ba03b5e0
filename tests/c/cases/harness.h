// Each TEST runs in a process of its own, in a scratch HOME that is also its working folder.
#ifndef HARNESS_H
#define HARNESS_H
#define _GNU_SOURCE
#include <presence.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void register_test(const char *name, void (*run)(void));

// Runs under the sanitizers, on a private table and on a shared one.
#define TEST(name)                                                                          \
  static void name(void);                                                                   \
  __attribute__((constructor)) static void add_##name(void) { register_test(#name, name); } \
  static void name(void)
// The same without the sanitizers, whose allocator is not fork-safe and defeats a memory cap.
#define PLAIN_TEST(name) TEST(name)

#define S presence_cstr
#define SIZED(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})
#define AGENT                                                                                  \
  "{\"ref\":null,\"slug\":\"lark\",\"name\":\"Lark\",\"origin\":null,\"definition_revision\":" \
  "null,\"aliases\":[]}"
#define REPORT(status, path, more)                                                        \
  S("{\"status\":\"" status "\",\"harness\":\"codex\",\"agent\":" AGENT                   \
    ",\"repository\":{\"root\":"                                                          \
    "\"/srv/oak\",\"name\":\"oak\",\"remote\":{\"provider\":\"other\",\"url\":\"https://" \
    "git.example/oak\"}},"                                                                \
    "\"checkout\":{\"path\":\"" path "\",\"branch\":\"trunk\",\"linked_worktree\":true}" more "}")
#define WORKING REPORT("working", "/srv/oak-1", "")
#define ASKING \
  REPORT("waiting", "/srv/oak-1", ",\"needs_you\":[{\"action\":\"Approve\",\"reason\":\"risky\"}]")
#define END S("{\"checkout\":{\"path\":\"/srv/oak-1\"}}")

enum { PATIENCE_MS = 60000 };
extern bool shared;
extern _Thread_local presence_error *error;
extern _Thread_local presence_text out;

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) expect(call, PRESENCE_OK, NULL, __FILE__, __LINE__)
// The call fails with this code and field (or NULL), and leaves `out` alone.
#define FAILS(call, code, field) expect(call, PRESENCE_ERR_##code, field, __FILE__, __LINE__)
#define REFUSES(call, field) FAILS(call, INVALID_ARGUMENT, field)
// The call succeeds and `out` holds this text. Frees `out`.
#define GIVES(call, part) (OK(call), check(take(part), part, __FILE__, __LINE__))

void check(bool passed, const char *what, const char *file, int line);
void expect(presence_code code, presence_code wanted, const char *field, const char *file,
            int line);
bool take(const char *part);
bool equal(presence_str text, const char *wanted);

// A private or a shared table, as this run asks. Sets `struct_size` and `store`.
presence_code try_table(presence_options options, presence_table **table);
presence_table *table_with(presence_options options);
presence_table *new_table(void);
// On a clock that reads `*now`.
presence_table *table_at(int64_t *now);
// Past its hello.
presence_watcher *new_watcher(presence_table *table);
presence_change *next_change(presence_watcher *watcher, presence_event wanted);
void skip_change(presence_watcher *watcher, presence_event wanted);
size_t count_sessions(presence_table *table);
void expect_clean_exit(pid_t child);
#endif
