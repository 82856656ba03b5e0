// presence: which coding agent is working, stuck or waiting.
// Generated from presence-ffi by `make header`. SPDX-License-Identifier: MIT
//
// Errors     A call that can fail returns PRESENCE_OK or the reason. On failure, and only then,
//            `*error` receives an object to free with presence_error_free; `error` may be NULL.
//            `*out` is written only on success. Any call can give PRESENCE_ERR_INVALID_ARGUMENT;
//            a call on a table also PRESENCE_ERR_CLOSED and, if it is shared, PRESENCE_ERR_STORE_*.
// Text       UTF-8, as pointer and length. Inputs are borrowed for the call. Text that comes
//            back also ends in a NUL, which its length does not count. Invalid UTF-8 becomes
//            U+FFFD in a body, an update, a session's name or a message, and is refused in a
//            key, ref, cursor or other id.
// Options    Zero a struct and set `struct_size` to its sizeof. Zero is each field's default, and
//            a NULL struct is all defaults.
// Threads    Any thread may use any handle at any time; only a `_free` must not race with another
//            use of the same object. Calls on a shared table wait up to `busy_timeout_ms` for its
//            lock, and presence_drift waits up to 20 seconds for git. Otherwise only a call that
//            takes a timeout waits.
// Freeing    Every `_free` accepts NULL, and objects may be freed in any order.

#ifndef PRESENCE_H
#define PRESENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PRESENCE_QUOTE_(number) #number
#define PRESENCE_DOTTED_(a, b, c) PRESENCE_QUOTE_(a) "." PRESENCE_QUOTE_(b) "." PRESENCE_QUOTE_(c)
// This header's version as a string. presence_version() gives the library's.
#define PRESENCE_VERSION \
  PRESENCE_DOTTED_(PRESENCE_VERSION_MAJOR, PRESENCE_VERSION_MINOR, PRESENCE_VERSION_PATCH)

// Borrowed UTF-8 text. A NULL `ptr` (with `len` 0) means "none".
typedef struct presence_str {
  const char *ptr;
  size_t len;
} presence_str;

// Borrows a NUL-terminated string; NULL gives "none".
static inline presence_str presence_cstr(const char *string) {
  presence_str text;
  text.ptr = string;
  text.len = string ? strlen(string) : 0;
  return text;
}

// For an optional text argument that is left out.
#define PRESENCE_NONE presence_cstr(NULL)

// The header's major version, which is also the ABI's: `libpresence.so.<major>`.
#define PRESENCE_VERSION_MAJOR 0

// The header's minor version.
#define PRESENCE_VERSION_MINOR 1

// The header's patch version.
#define PRESENCE_VERSION_PATCH 0

// As a timeout: wait for as long as it takes. Any negative number does the same.
#define PRESENCE_FOREVER -1

// In presence_options.flags: only presence_sweep ages the table.
#define PRESENCE_NO_AUTO_SWEEP 1

// In presence_options.flags: reads do not look at the files that harnesses keep.
#define PRESENCE_NO_EVIDENCE 2

// In presence_options.flags: keep no ended session, as a `history_ms` of 0 does elsewhere.
#define PRESENCE_NO_HISTORY 64

// In presence_options.flags, for presence_open: while there is no store, calls fail with
// PRESENCE_ERR_NOT_FOUND and write nothing.
#define PRESENCE_NO_CREATE 128

// In presence_session_options.flags: start no thread; the caller uses presence_session_beat.
#define PRESENCE_NO_HEARTBEAT 8

// In presence_update.clear: the task.
#define PRESENCE_CLEAR_TASK 1

// In presence_update.clear: the spell.
#define PRESENCE_CLEAR_SPELL 2

// In presence_update.clear: the message.
#define PRESENCE_CLEAR_MESSAGE 4

// In presence_update.clear: the needs.
#define PRESENCE_CLEAR_NEEDS 8

// In presence_report_options.flags: give the record alone, not {record, created, event}.
#define PRESENCE_RECORD_ONLY 2

// In presence_report_options.flags, for a program that an agent runs: without a key, report into
// the session of the agent that runs this process, if it has one, as the guide says. It also
// records the checkout's commit, for presence_drift.
#define PRESENCE_JOIN 16

// In the `flags` of presence_prune: end the sessions that it lists.
#define PRESENCE_APPLY 32

// In the `flags` of a read: replace local paths with pseudonyms and drop the remote.
#define PRESENCE_REDACT 4

// For presence_wait: working, and not stale.
#define PRESENCE_UNTIL_WORKING 1

// For presence_wait: waiting.
#define PRESENCE_UNTIL_WAITING 2

// For presence_wait: blocked.
#define PRESENCE_UNTIL_BLOCKED 4

// For presence_wait: idle.
#define PRESENCE_UNTIL_IDLE 8

// For presence_wait: at least one open need.
#define PRESENCE_UNTIL_NEEDS_YOU 16

// For presence_wait: stale.
#define PRESENCE_UNTIL_STALE 32

// For presence_wait: a proper end, not a death or an expiry.
#define PRESENCE_UNTIL_DONE 64

// For presence_wait: ended as ok. History answers this too.
#define PRESENCE_UNTIL_SUCCEEDED 128

// For presence_wait: ended as failed or lost. History answers this too.
#define PRESENCE_UNTIL_FAILED 256

// What a call that can fail returns. Later releases may add codes.
enum presence_code
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PRESENCE_OK = 0,
  PRESENCE_ERR_UNKNOWN_FIELD = 1,
  PRESENCE_ERR_MISSING_FIELD = 2,
  PRESENCE_ERR_INVALID_FIELD = 3,
  PRESENCE_ERR_TOO_MANY_LINES = 4,
  PRESENCE_ERR_INVALID_JSON = 5,
  PRESENCE_ERR_TOO_LARGE = 6,
  PRESENCE_ERR_NOT_FOUND = 7,
  PRESENCE_ERR_TOO_MANY_SESSIONS = 8,
  PRESENCE_ERR_REVISION_CONFLICT = 9,
  PRESENCE_ERR_TIMEOUT = 10,
  PRESENCE_ERR_SESSION_GONE = 11,
  PRESENCE_ERR_STORE_BUSY = 12,
  PRESENCE_ERR_STORE_UNAVAILABLE = 13,
  PRESENCE_ERR_STORE_INCOMPATIBLE = 14,
  PRESENCE_ERR_INVALID_ARGUMENT = 15,
  PRESENCE_ERR_CLOSED = 16,
  PRESENCE_ERR_INTERNAL = 17,
  // A bug in the library. The handle refuses every later call but its `_free`.
  PRESENCE_ERR_PANIC = 18,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_code presence_code;
#else
typedef int32_t presence_code;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a person should look at a session, most urgent first. presence_alerts takes them or-ed.
enum presence_attention
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PRESENCE_ATTENTION_NONE = 0,
  PRESENCE_ATTENTION_NEEDS_YOU = 1,
  // It ended as failed or lost, and nobody has looked.
  PRESENCE_ATTENTION_FAILED = 2,
  PRESENCE_ATTENTION_BLOCKED = 4,
  // A turn ended, and nobody has looked.
  PRESENCE_ATTENTION_FINISHED = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_attention presence_attention;
#else
typedef int32_t presence_attention;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a change was sent.
enum presence_event
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PRESENCE_EVENT_NONE = 0,
  PRESENCE_EVENT_STARTED = 1,
  PRESENCE_EVENT_UPDATED = 2,
  PRESENCE_EVENT_NEEDS_YOU = 3,
  PRESENCE_EVENT_ACTION_REQUIRED = 4,
  PRESENCE_EVENT_STALE = 5,
  PRESENCE_EVENT_RESUMED = 6,
  PRESENCE_EVENT_ENDED = 7,
  PRESENCE_EVENT_EXPIRED = 8,
  PRESENCE_EVENT_HELLO = 9,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_event presence_event;
#else
typedef int32_t presence_event;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a session ended.
enum presence_cause
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PRESENCE_CAUSE_NONE = 0,
  PRESENCE_CAUSE_END = 1,
  PRESENCE_CAUSE_PROCESS_EXIT = 2,
  PRESENCE_CAUSE_PRUNE = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_cause presence_cause;
#else
typedef int32_t presence_cause;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a session is doing.
enum presence_session_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // In an update: keep the status.
  PRESENCE_STATUS_NONE = 0,
  PRESENCE_STATUS_WORKING = 1,
  PRESENCE_STATUS_WAITING = 2,
  PRESENCE_STATUS_BLOCKED = 3,
  PRESENCE_STATUS_IDLE = 4,
  // Set by ending a session, never by an update.
  PRESENCE_STATUS_DONE = 5,
  // Only as a display status: the session is stale.
  PRESENCE_STATUS_UNKNOWN = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_session_status presence_session_status;
#else
typedef int32_t presence_session_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The program in which an agent runs.
enum presence_harness
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // As an argument: tell from the environment.
  PRESENCE_HARNESS_DETECT = 0,
  PRESENCE_HARNESS_CLAUDE_CODE = 1,
  PRESENCE_HARNESS_COPILOT = 2,
  PRESENCE_HARNESS_CODEX = 3,
  PRESENCE_HARNESS_OPENCLAW = 4,
  PRESENCE_HARNESS_CRON = 5,
  PRESENCE_HARNESS_OTHER = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_harness presence_harness;
#else
typedef int32_t presence_harness;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Whether the process that a session is tied to still runs.
enum presence_process
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PRESENCE_PROCESS_UNKNOWN = 0,
  PRESENCE_PROCESS_ALIVE = 1,
  PRESENCE_PROCESS_DEAD = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_process presence_process;
#else
typedef int32_t presence_process;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a session ended.
enum presence_outcome
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The session is live. As an argument: ok.
  PRESENCE_OUTCOME_NONE = 0,
  PRESENCE_OUTCOME_OK = 1,
  PRESENCE_OUTCOME_FAILED = 2,
  PRESENCE_OUTCOME_CANCELLED = 3,
  // Its process died, or it expired, while it was not idle.
  PRESENCE_OUTCOME_LOST = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_outcome presence_outcome;
#else
typedef int32_t presence_outcome;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which names a table reads and writes.
enum presence_dialect
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // `needs_you` and `session.needs_you`.
  PRESENCE_DIALECT_V1_18 = 0,
  // `required_actions` and `session.action_required`.
  PRESENCE_DIALECT_V1_23 = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_dialect presence_dialect;
#else
typedef int32_t presence_dialect;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The kinds of request body.
enum presence_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PRESENCE_KIND_REPORT = 0,
  PRESENCE_KIND_END = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum presence_kind presence_kind;
#else
typedef int32_t presence_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One reason to look at a session. It never changes. Its getters and those of its entry lend
// until presence_alert_free, and give zero for NULL.
typedef struct presence_alert presence_alert;

// A table's alerts as they fall due. One inherited through fork is closed.
typedef struct presence_alerts_handle presence_alerts_handle;

// One step of the journal. It never changes. Its getters lend until presence_change_free, and
// give zero for NULL or an index out of range.
typedef struct presence_change presence_change;

// All that a list needs to show one session.
typedef struct presence_entry presence_entry;

// Why a call failed. Its getters lend text until presence_error_free, and give zero for NULL.
typedef struct presence_error presence_error;

// Entries at one moment. It never changes. Its getters and those of its entries lend until
// presence_list_free, and give zero for NULL or an index out of range.
typedef struct presence_list presence_list;

// One session of this process. A forked child never ends its parent's.
typedef struct presence_session_handle presence_session_handle;

// A table of sessions. A forked child may go on using it.
typedef struct presence_table presence_table;

// A position in a table's journal. One inherited through fork is closed.
typedef struct presence_watcher presence_watcher;

// Something that only the operator can do.
typedef struct presence_need {
  // What to do.
  presence_str action;
  // Why the agent cannot, or none.
  presence_str reason;
} presence_need;

// Text that the caller owns and frees with presence_text_free. A call overwrites it without
// freeing what it held. `ptr` is NULL where a call has no result.
typedef struct presence_text {
  const char *ptr;
  size_t len;
  // Private.
  size_t capacity;
} presence_text;

// What a list shows of a record; the JSON has the rest. Text is none where the JSON has null.
// The library owns it and may add fields at the end, so use it only through the pointer given.
typedef struct presence_record {
  // The session's ref.
  presence_str session;
  presence_str agent_slug;
  presence_str agent_name;
  presence_str repository_root;
  presence_str repository_name;
  presence_str remote_url;
  presence_str checkout_path;
  presence_str branch;
  presence_str spell;
  presence_str task;
  presence_str message;
  const struct presence_need *needs;
  size_t need_count;
  // Epoch milliseconds.
  int64_t started_at;
  // Epoch milliseconds.
  int64_t reported_at;
  // Epoch milliseconds, or -1.
  int64_t ended_at;
  presence_session_status status;
  presence_harness harness;
  bool linked_worktree;
  // It has been silent for too long to trust `status`.
  bool stale;
} presence_record;

// A need that its session's previous record lacked.
typedef struct presence_new_need {
  // The session's ref.
  presence_str session;
  presence_str action;
  // May be none.
  presence_str reason;
} presence_new_need;

// Where an agent is. A process's environment supplied the text, and any of it may be none. The
// library owns it and may add fields at the end, so use it only through the pointer given.
typedef struct presence_terminal {
  // The terminal's device.
  presence_str tty;
  // "tmux", "wezterm", "kitty" or "zellij"; none exactly when `pane` is.
  presence_str program;
  // How to reach that program: its socket, or Zellij's session name.
  presence_str socket;
  // That program's id of the pane.
  presence_str pane;
} presence_terminal;

// What a hook's payload may not tell.
typedef struct presence_hook_options {
  size_t struct_size;
  // The event, for a payload that does not name it.
  presence_str event;
  // A process whose exit ends the session. Default: the harness, if it is surely an ancestor.
  uint32_t pid;
  // None yet: 0.
  uint32_t flags;
} presence_hook_options;

// Where a session runs, and as whom.
typedef struct presence_session_options {
  size_t struct_size;
  // A folder in the checkout. Default: the current one.
  presence_str cwd;
  // Default: a key of its own.
  presence_str key;
  // A roster entry. Default: tell from the environment.
  presence_str agent;
  // The process whose exit ends the session. Default: this one.
  uint32_t pid;
  // A presence_harness.
  int32_t harness;
  // PRESENCE_NO_HEARTBEAT.
  uint32_t flags;
  // Must be zero.
  uint32_t reserved;
  // What lists call it: one line, cut at 256 code points. Default: $ARCANE_PRESENCE_NAME.
  presence_str name;
  // The ref of the session that started it. Default: the nearest ancestor process's.
  presence_str parent;
} presence_session_options;

// What to change. A field left zero keeps its value, but moving to working or idle clears the
// needs unless some are given.
typedef struct presence_update {
  size_t struct_size;
  // A presence_session_status: working, waiting, blocked or idle.
  int32_t status;
  // PRESENCE_CLEAR_* for each field to empty. A value given for that field wins.
  uint32_t clear;
  // What the session is doing.
  presence_str task;
  // The spell that is running.
  presence_str spell;
  // A free note.
  presence_str message;
  // Replaces the needs; at most 20.
  const struct presence_need *needs;
  size_t need_count;
} presence_update;

// How a table behaves. The callbacks run on the thread that made a call, with no lock held, so
// several threads may be in them at once. They must return: no longjmp, no exception.
typedef struct presence_options {
  size_t struct_size;
  // presence_open only: the folder. Default: $ARCANE_PRESENCE_STORE, else ~/.arcane/presence.
  presence_str store;
  // A presence_dialect.
  int32_t dialect;
  // PRESENCE_NO_AUTO_SWEEP, PRESENCE_NO_EVIDENCE, PRESENCE_NO_HISTORY and PRESENCE_NO_CREATE.
  uint32_t flags;
  // The silence after which a session is stale. Default: 90,000.
  uint64_t stale_after_ms;
  // The silence after which it is dropped. Default: 86,400,000.
  uint64_t expire_after_ms;
  // How long a call waits for a shared table's lock. Default: 2,000.
  uint64_t busy_timeout_ms;
  // Default: 10,000.
  size_t max_sessions;
  // Gives the time in epoch milliseconds; a negative number fails the call.
  int64_t (*clock)(void *userdata);
  // Writes a new session's ref and returns its length, as snprintf does; a negative number
  // fails the call. The ref is any UTF-8 that is not empty and not in the table.
  int32_t (*mint)(void *userdata, char *buffer, size_t capacity);
  // Passed to the callbacks. It must outlive the table, its watchers and its sessions.
  void *userdata;
  // How long an ended session stays in history. Default: a week. PRESENCE_NO_HISTORY keeps none.
  uint64_t history_ms;
} presence_options;

// What travels beside a report.
typedef struct presence_report_options {
  size_t struct_size;
  // The session's key. Default: the checkout's path.
  presence_str key;
  // A process whose exit ends the session. Default: keep the tie that it has.
  uint32_t pid;
  // PRESENCE_RECORD_ONLY and PRESENCE_JOIN.
  uint32_t flags;
} presence_report_options;

// Whom to wait for: at most one of `session`, `key` and `checkout`. Default: any session.
typedef struct presence_wait_options {
  size_t struct_size;
  // A session's ref.
  presence_str session;
  // A session's key.
  presence_str key;
  // A folder in a checkout.
  presence_str checkout;
  // A cursor: only later changes count.
  presence_str after;
} presence_wait_options;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0". Static; do not free it.
const char *presence_version(void);

// Alerts once for each of the PRESENCE_ATTENTION_* kinds or-ed in `on` that has lasted `settle_ms`
// (the other languages default to 2,000), starting with those that are open now. `flags` is 0 or
// PRESENCE_REDACT. Free it with presence_alerts_free.
presence_code presence_alerts(const struct presence_table *table,
                              uint32_t on,
                              uint64_t settle_ms,
                              uint32_t flags,
                              struct presence_alerts_handle **out,
                              struct presence_error **error);

// Takes the next alert, to free with presence_alert_free. It blocks for up to `timeout_ms` (0: not
// at all; or PRESENCE_FOREVER), and gives PRESENCE_ERR_TIMEOUT if none is due by then.
presence_code presence_alerts_next(const struct presence_alerts_handle *alerts,
                                   int64_t timeout_ms,
                                   struct presence_alert **out,
                                   struct presence_error **error);

// A descriptor that is readable while presence_alerts_next is worth calling, on the terms of
// presence_watcher_fd. The handle owns it until presence_alerts_free.
presence_code presence_alerts_fd(const struct presence_alerts_handle *alerts,
                                 int *out,
                                 struct presence_error **error);

// Wakes a thread in presence_alerts_next, which gives PRESENCE_ERR_CLOSED from now on. Repeatable.
void presence_alerts_close(const struct presence_alerts_handle *alerts);

// Frees the handle and closes its descriptor, unless it was inherited through fork. Alerts taken
// from it stay valid.
void presence_alerts_free(struct presence_alerts_handle *alerts);

// Why it was sent.
presence_attention presence_alert_kind(const struct presence_alert *alert);

// The session when the alert fired.
const struct presence_entry *presence_alert_entry(const struct presence_alert *alert);

// The need, for PRESENCE_ATTENTION_NEEDS_YOU; otherwise NULL.
const struct presence_need *presence_alert_need(const struct presence_alert *alert);

// The whole alert: {session, action, reason, record, kind, entry}.
presence_code presence_alert_json(const struct presence_alert *alert,
                                  struct presence_text *out,
                                  struct presence_error **error);

// Frees an alert, and all that was lent from it.
void presence_alert_free(struct presence_alert *alert);

// The array of entries that a list shows, most urgent first: the live ones, and the failures that
// nobody has seen. `flags` is 0 or PRESENCE_REDACT. presence_list_board gives it without JSON.
presence_code presence_board(const struct presence_table *table,
                             uint32_t flags,
                             struct presence_text *out,
                             struct presence_error **error);

// The array of entries that ended at or after `since_ms` (epoch milliseconds; 0 for all), newest
// first. `flags` is 0 or PRESENCE_REDACT. presence_list_history gives it without JSON.
presence_code presence_history(const struct presence_table *table,
                               int64_t since_ms,
                               uint32_t flags,
                               struct presence_text *out,
                               struct presence_error **error);

// Clears the failed or finished attention of the session with this ref, live or ended. Fails with
// PRESENCE_ERR_NOT_FOUND.
presence_code presence_mark_seen(const struct presence_table *table,
                                 presence_str session,
                                 struct presence_error **error);

// Names the session with this ref: one line, cut at 256 code points. None or a blank name clears
// it. Fails with PRESENCE_ERR_NOT_FOUND.
presence_code presence_rename(const struct presence_table *table,
                              presence_str session,
                              presence_str name,
                              struct presence_error **error);

// Checks a report in a presence_dialect. `out` (or NULL) receives the normalized body.
// Fails with the first fault: one of the codes from PRESENCE_ERR_UNKNOWN_FIELD to _TOO_LARGE.
presence_code presence_validate_report(presence_str body,
                                       int32_t dialect,
                                       struct presence_text *out,
                                       struct presence_error **error);

// Checks an end request, as presence_validate_report does a report.
presence_code presence_validate_end(presence_str body,
                                    struct presence_text *out,
                                    struct presence_error **error);

// Lists every fault in a body of a presence_kind, as a JSON array of {code, field, pointer,
// line, column, offset, message}. Faults are the result, not a failure; a valid body gives [].
presence_code presence_diagnose(presence_str text,
                                int32_t kind,
                                int32_t dialect,
                                struct presence_text *out,
                                struct presence_error **error);

// Reads {harness, agent, repository, checkout} from a folder (none: the current one). `harness`
// is a presence_harness; `agent` names a roster entry, or is none.
presence_code presence_discover(presence_str cwd,
                                int32_t harness,
                                presence_str agent,
                                struct presence_text *out,
                                struct presence_error **error);

// Why it was sent.
presence_event presence_change_event(const struct presence_change *change);

// The position after it, from which a watcher can resume.
presence_str presence_change_cursor(const struct presence_change *change);

// Why the session ended, on PRESENCE_EVENT_ENDED.
presence_cause presence_change_cause(const struct presence_change *change);

// How many records it carries: one, or on a hello the whole table.
size_t presence_change_record_count(const struct presence_change *change);

// One of its records.
const struct presence_record *presence_change_record(const struct presence_change *change,
                                                     size_t index);

// How many needs are new, whatever the event; on a hello, all that are open.
size_t presence_change_new_need_count(const struct presence_change *change);

// One of its new needs.
const struct presence_new_need *presence_change_new_need(const struct presence_change *change,
                                                         size_t index);

// The whole change: {cursor, event, data, cause, new_needs}.
presence_code presence_change_json(const struct presence_change *change,
                                   struct presence_text *out,
                                   struct presence_error **error);

// Frees a change, and all that was lent from it.
void presence_change_free(struct presence_change *change);

// The session.
const struct presence_record *presence_entry_record(const struct presence_entry *entry);

// The reporter's key; none when the checkout's path is the key.
presence_str presence_entry_key(const struct presence_entry *entry);

// The process that it is tied to, or 0.
uint32_t presence_entry_pid(const struct presence_entry *entry);

// Whether that process still runs.
presence_process presence_entry_process(const struct presence_entry *entry);

// Starts at 1 and grows with each report and beat.
uint64_t presence_entry_revision(const struct presence_entry *entry);

// When its oldest open need first appeared, in epoch milliseconds; -1 without one, or for NULL.
int64_t presence_entry_needs_since(const struct presence_entry *entry);

// The status to show: a stale session is never working.
presence_session_status presence_entry_display_status(const struct presence_entry *entry);

// The name given, else the harness's own title unless redacted; or none.
presence_str presence_entry_name(const struct presence_entry *entry);

// The harness's real name, such as "gemini", where the record must say "other".
presence_str presence_entry_harness(const struct presence_entry *entry);

// The ref of the session that started it, or none.
presence_str presence_entry_parent(const struct presence_entry *entry);

// Where the agent is; NULL when unknown or redacted.
const struct presence_terminal *presence_entry_terminal(const struct presence_entry *entry);

// When its status began or it ended, in epoch milliseconds; -1 for NULL.
int64_t presence_entry_status_since(const struct presence_entry *entry);

// Its total time in a presence_session_status: working, waiting, blocked or idle. Else 0.
// presence_list_new counts only up to the last report or beat; the others count up to now.
uint64_t presence_entry_time_ms(const struct presence_entry *entry, int32_t status);

// Why a person should look at it, if at all.
presence_attention presence_entry_attention(const struct presence_entry *entry);

// How it ended, if it has.
presence_outcome presence_entry_outcome(const struct presence_entry *entry);

// The machine that it runs on; none for this one.
presence_str presence_entry_machine(const struct presence_entry *entry);

// The code that the call returned.
presence_code presence_error_code(const struct presence_error *error);

// The field or argument at fault as a dotted path, or none.
presence_str presence_error_field(const struct presence_error *error);

// What was expected, for a person. The wording may change between releases.
presence_str presence_error_message(const struct presence_error *error);

// The contract's error document. A panic appears in it as `internal`.
presence_code presence_error_json(const struct presence_error *failure,
                                  struct presence_text *out,
                                  struct presence_error **error);

// Frees an error.
void presence_error_free(struct presence_error *error);

// Applies the JSON that a harness gave its hook, as `presence hook` does. `harness` is one
// of that command's names, such as "claude-code". `out` (or NULL) receives the record;
// `out->ptr` is NULL for an event that concerns no session or waits in the store's inbox. Fails
// with PRESENCE_ERR_INVALID_JSON, _TOO_LARGE, _MISSING_FIELD without a session id, or as
// presence_report does for its `pid`.
presence_code presence_hook(const struct presence_table *table,
                            presence_str harness,
                            presence_str payload,
                            const struct presence_hook_options *options,
                            struct presence_text *out,
                            struct presence_error **error);

// Reads what presence_entries does. Free it with presence_list_free.
presence_code presence_list_new(const struct presence_table *table,
                                uint32_t flags,
                                struct presence_list **out,
                                struct presence_error **error);

// Reads what presence_board does. Free it with presence_list_free.
presence_code presence_list_board(const struct presence_table *table,
                                  uint32_t flags,
                                  struct presence_list **out,
                                  struct presence_error **error);

// Reads what presence_history does. Free it with presence_list_free.
presence_code presence_list_history(const struct presence_table *table,
                                    int64_t since_ms,
                                    uint32_t flags,
                                    struct presence_list **out,
                                    struct presence_error **error);

// How many entries it has.
size_t presence_list_count(const struct presence_list *list);

// One of its entries.
const struct presence_entry *presence_list_entry(const struct presence_list *list, size_t index);

// Frees a list, and all that was lent from it.
void presence_list_free(struct presence_list *list);

// A presence_code as the other languages spell it, such as "too_large"; also "ok" and "panic".
// Like every `_name`, it gives a static string, or NULL for a number that has no name.
const char *presence_code_name(int32_t code);

// A presence_session_status as documents spell it, such as "working".
const char *presence_status_name(int32_t status);

// A presence_harness as documents spell it, such as "claude-code".
const char *presence_harness_name(int32_t harness);

// A presence_event as documents spell it, such as "session.started".
const char *presence_event_name(int32_t event);

// A presence_cause as documents spell it, such as "process_exit".
const char *presence_cause_name(int32_t cause);

// A presence_process as documents spell it, such as "alive".
const char *presence_process_name(int32_t process);

// A presence_attention as documents spell it, such as "needs_you".
const char *presence_attention_name(int32_t attention);

// A presence_outcome as documents spell it, such as "failed".
const char *presence_outcome_name(int32_t outcome);

// Discovers the checkout and reports `first` (by default, working). A thread keeps the session
// fresh, unless the table has an injected clock. Free it with presence_session_free. Fails as
// presence_report does, or with PRESENCE_ERR_NOT_FOUND for an unknown `parent`.
presence_code presence_session(const struct presence_table *table,
                               const struct presence_session_options *options,
                               const struct presence_update *first,
                               struct presence_session_handle **out,
                               struct presence_error **error);

// The session's ref, lent until presence_session_free; none for NULL.
presence_str presence_session_ref(const struct presence_session_handle *session);

// The session's key, given or made up, lent until presence_session_free; none for NULL.
presence_str presence_session_key(const struct presence_session_handle *session);

// Reports a change. `out` (or NULL) receives the record. Fails as presence_report does, with
// PRESENCE_ERR_SESSION_GONE once the session has ended.
presence_code presence_session_update(const struct presence_session_handle *session,
                                      const struct presence_update *update,
                                      struct presence_text *out,
                                      struct presence_error **error);

// Keeps the session fresh. `out` (or NULL) receives the record, or a NULL `ptr` if it has ended.
presence_code presence_session_beat(const struct presence_session_handle *session,
                                    struct presence_text *out,
                                    struct presence_error **error);

// Ends the session as ok. `out` (or NULL) receives the record, or a NULL `ptr` if it had already
// ended.
presence_code presence_session_end(const struct presence_session_handle *session,
                                   struct presence_text *out,
                                   struct presence_error **error);

// Ends the session with a presence_outcome and a last `message` (or none). If its process has died
// meanwhile, this corrects the outcome in history. Only the handle's first end counts. `out` (or
// NULL) receives the record, or a NULL `ptr` if nothing changed.
presence_code presence_session_end_as(const struct presence_session_handle *session,
                                      int32_t outcome,
                                      presence_str message,
                                      struct presence_text *out,
                                      struct presence_error **error);

// Ends the session as ok if it is still open, and frees the handle.
void presence_session_free(struct presence_session_handle *session);

// Makes a private table, in memory. Free it with presence_free.
presence_code presence_new(const struct presence_options *options,
                           struct presence_table **out,
                           struct presence_error **error);

// Opens the table that this user's processes share. Free it with presence_free. It takes a
// clock or a minter only together with `store`.
presence_code presence_open(const struct presence_options *options,
                            struct presence_table **out,
                            struct presence_error **error);

// Wakes every thread that waits on the table; later calls give PRESENCE_ERR_CLOSED. Repeatable.
// It stops heartbeats but ends no session, so end those first.
void presence_close(const struct presence_table *table);

// Frees the handle without closing it: its watchers and sessions go on until they are freed.
void presence_free(struct presence_table *table);

// Starts or updates a session. `out` (or NULL) receives {record, created, event}. Fails as
// presence_validate_report does, with _TOO_MANY_SESSIONS, or with _SESSION_GONE for a dead `pid`.
presence_code presence_report(const struct presence_table *table,
                              presence_str body,
                              const struct presence_report_options *options,
                              struct presence_text *out,
                              struct presence_error **error);

// Ends a checkout's unkeyed session. `out` (or NULL) receives the ended record. Fails as
// presence_validate_end does, or with PRESENCE_ERR_NOT_FOUND.
presence_code presence_end(const struct presence_table *table,
                           presence_str body,
                           struct presence_text *out,
                           struct presence_error **error);

// Ends the session that a report with PRESENCE_JOIN would join; without one, as presence_end.
presence_code presence_end_joined(const struct presence_table *table,
                                  presence_str body,
                                  struct presence_text *out,
                                  struct presence_error **error);

// Ends the session with this ref or this key: give exactly one. `out` (or NULL) receives the ended
// record. Fails with PRESENCE_ERR_NOT_FOUND or, unless `if_revision` is 0, _REVISION_CONFLICT.
presence_code presence_end_session(const struct presence_table *table,
                                   presence_str session,
                                   presence_str key,
                                   uint64_t if_revision,
                                   struct presence_text *out,
                                   struct presence_error **error);

// As presence_end_session, with a presence_outcome and a last `message` (or none). It also corrects
// a session in history whose outcome nobody has stated, such as one whose process died.
presence_code presence_end_session_as(const struct presence_table *table,
                                      presence_str session,
                                      presence_str key,
                                      uint64_t if_revision,
                                      int32_t outcome,
                                      presence_str message,
                                      struct presence_text *out,
                                      struct presence_error **error);

// Lists the stale sessions that have been silent for over `stale_for_ms` or whose checkout is
// gone, unless their process is alive. `flags` is 0 or PRESENCE_APPLY. `out` (or NULL) receives
// {stale_for_ms, sessions}. Those that it ended before a store error stay ended.
presence_code presence_prune(const struct presence_table *table,
                             uint64_t stale_for_ms,
                             uint32_t flags,
                             struct presence_text *out,
                             struct presence_error **error);

// Ages the table now. `out` (or NULL) receives the array of {event, data} that this caused.
presence_code presence_sweep(const struct presence_table *table,
                             struct presence_text *out,
                             struct presence_error **error);

// The record with this ref. If there is none, the call succeeds and `out->ptr` is NULL.
presence_code presence_get(const struct presence_table *table,
                           presence_str session,
                           struct presence_text *out,
                           struct presence_error **error);

// The contract's snapshot. `flags` is 0 or PRESENCE_REDACT.
presence_code presence_snapshot(const struct presence_table *table,
                                uint32_t flags,
                                struct presence_text *out,
                                struct presence_error **error);

// The array of live entries, oldest session first. `flags` is 0 or PRESENCE_REDACT.
// presence_list_new gives the same without JSON.
presence_code presence_entries(const struct presence_table *table,
                               uint32_t flags,
                               struct presence_text *out,
                               struct presence_error **error);

// The contract's health document.
presence_code presence_health(const struct presence_table *table,
                              struct presence_text *out,
                              struct presence_error **error);

// The table's own state as JSON: versions, store, counts, reporters and warnings.
presence_code presence_status(const struct presence_table *table,
                              struct presence_text *out,
                              struct presence_error **error);

// Whether a session's checkout has moved since it reported, as JSON. It reads the checkout and
// may run git, which blocks for up to 20 seconds. Fails with PRESENCE_ERR_NOT_FOUND.
presence_code presence_drift(const struct presence_table *table,
                             presence_str session,
                             struct presence_text *out,
                             struct presence_error **error);

// The journal's end, as plain text (not JSON), for presence_watch and presence_wait.
presence_code presence_cursor(const struct presence_table *table,
                              struct presence_text *out,
                              struct presence_error **error);

// Frees the text and zeroes the struct, so that freeing it again is harmless.
void presence_text_free(struct presence_text *text);

// Follows the changes after `cursor`. With none, or after a gap, the first change is a hello
// with the whole table. `flags` is 0 or PRESENCE_REDACT. Free it with presence_watcher_free.
presence_code presence_watch(const struct presence_table *table,
                             presence_str cursor,
                             uint32_t flags,
                             struct presence_watcher **out,
                             struct presence_error **error);

// Takes the next change, to free with presence_change_free. It blocks for up to `timeout_ms`
// (0: not at all; or PRESENCE_FOREVER), and gives PRESENCE_ERR_TIMEOUT if there is none by then.
presence_code presence_watcher_next(const struct presence_watcher *watcher,
                                    int64_t timeout_ms,
                                    struct presence_change **out,
                                    struct presence_error **error);

// A descriptor for an event loop (not on Windows). It is readable while presence_watcher_next
// is worth calling: call that with timeout 0 until it fails. It may wake with nothing to take.
// The watcher owns it until presence_watcher_free: never read or close it. If the process has
// none to spare, this fails with PRESENCE_ERR_INTERNAL, and may be called again later.
presence_code presence_watcher_fd(const struct presence_watcher *watcher,
                                  int *out,
                                  struct presence_error **error);

// Wakes a thread in presence_watcher_next, which gives PRESENCE_ERR_CLOSED from now on.
// Repeatable.
void presence_watcher_close(const struct presence_watcher *watcher);

// Frees a watcher and closes its descriptor, unless it was inherited through fork. Changes taken
// from it stay valid.
void presence_watcher_free(struct presence_watcher *watcher);

// Blocks until a session is in one of the PRESENCE_UNTIL_* states or-ed in `until`, for up to
// `timeout_ms` (0: check once; or PRESENCE_FOREVER). `out` (or NULL) receives its record. Fails
// with PRESENCE_ERR_TIMEOUT, _STORE_BUSY if a lock kept it from looking, or _SESSION_GONE if the
// session is unknown or left in another way.
presence_code presence_wait(const struct presence_table *table,
                            uint32_t until,
                            const struct presence_wait_options *options,
                            int64_t timeout_ms,
                            struct presence_text *out,
                            struct presence_error **error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PRESENCE_H */
