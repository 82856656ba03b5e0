/* Reads its input as a program of calls: any order, with NULL handles, bad text and bad numbers.
 * No call may panic, every failure must bring an error, and all that is lent must be readable. */
#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "presence.h"

enum { SLOTS = 2, KINDS = 7, MOST_CALLS = 48, MOST_NEEDS = 22 };

static const uint8_t *input, *input_end;
static const char *good_report;
static int64_t now;
static uint8_t minted;
static char last_ref[128], last_cursor[128];
static presence_text out;
static presence_error *error;

static presence_table *tables[SLOTS];
static presence_watcher *watchers[SLOTS];
static presence_session_handle *sessions[SLOTS];
static presence_change *changes[SLOTS];
static presence_list *lists[SLOTS];
static presence_alerts_handle *alerters[SLOTS];
static presence_alert *alerts[SLOTS];

static uint8_t byte(void) { return input < input_end ? *input++ : 0; }
static bool rarely(void) { return byte() % 16 == 15; }

/* Mostly below `bound`, sometimes extreme. */
static uint64_t number(uint64_t bound) {
    static const uint64_t extremes[] = {
        UINT64_MAX, INT64_MAX, INT32_MAX, 1ull << 53, 1ull << 63, 99,
    };
    uint8_t choice = byte();
    return choice < 244 ? choice % bound : extremes[choice % 6];
}

static uint32_t flag(uint32_t bit) { return (uint32_t)number(2) * bit; }
static presence_str literal(const char *text) { return (presence_str){text, strlen(text)}; }

static presence_str raw_text(void) {
    size_t wanted = byte(), left = (size_t)(input_end - input);
    presence_str text = {(const char *)input, wanted < left ? wanted : left};
    input += text.len;
    return text;
}

static presence_str text(void) {
    switch (byte() % 16) {
    case 8: case 9: return literal("a");
    case 10: return literal("b");
    case 11: case 12: return literal(last_ref);
    case 13: return literal(last_cursor);
    case 14: return raw_text();
    case 15: return (presence_str){NULL, (size_t)number(2)};
    default: return (presence_str){NULL, 0};
    }
}

/* Paths are never the input's own, so nothing outside the working folder is touched. */
static presence_str folder(void) {
    static const presence_str folders[] = {
        {NULL, 0}, {".", 1}, {"store", 5}, {"a\0\xff", 3}, {"", 0},
    };
    return folders[byte() % 5];
}

/* A sound report with the input's text laid over a part of it, or an end request. */
static presence_str body(void) {
    static char buffer[1024];
    switch (byte() % 8) {
    case 4: return literal("{\"checkout\":{\"path\":\"/srv/oak-007\"}}");
    case 5: return text();
    case 6: case 7: {
        size_t at = 3 * (size_t)byte();
        presence_str patch = raw_text();
        snprintf(buffer, sizeof buffer, "%s", good_report);
        memcpy(buffer + at, patch.ptr, patch.len);
        return (presence_str){buffer, strlen(good_report)};
    }
    default: return literal(good_report);
    }
}

/* The size of a struct from this header, from an older one, or never set. */
static size_t size_up_to(size_t size) { return rarely() ? byte() % (size + 1) : size; }
#define SIZED(type) {.struct_size = size_up_to(sizeof(type))}
#define OR_NULL(pointer) (rarely() ? NULL : (pointer))
#define ANY(slots) (slots[byte() % SLOTS])
/* The last two arguments of most calls. */
#define RESULT OR_NULL(&out), &error

static void touch(presence_str lent) {
    assert(lent.ptr ? strlen(lent.ptr) <= lent.len && lent.ptr[lent.len] == 0 : lent.len == 0);
}

static void remember(char into[128], presence_str lent) {
    touch(lent);
    if (lent.ptr) snprintf(into, 128, "%s", lent.ptr);
}

static void touch_record(const presence_record *record) {
    if (!record) return;
    const presence_str texts[] = {
        record->agent_slug, record->agent_name,    record->repository_root, record->repository_name,
        record->remote_url, record->checkout_path, record->branch,          record->spell,
        record->task,       record->message,
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) touch(texts[i]);
    for (size_t i = 0; i < record->need_count; i++) {
        touch(record->needs[i].action);
        touch(record->needs[i].reason);
    }
    remember(last_ref, record->session);
    assert(presence_status_name(record->status) && presence_harness_name(record->harness));
}

static void check(presence_code code) {
    if (code == PRESENCE_ERR_PANIC || code == PRESENCE_ERR_INTERNAL) {
        fprintf(stderr, "%s\n", presence_error_message(error).ptr);
        abort();
    }
    assert(presence_error_code(error) == code && (error == NULL) == (code == PRESENCE_OK));
    if (error) {
        assert(out.ptr == NULL && presence_error_message(error).len > 0);
        touch(presence_error_field(error));
        assert(presence_error_json(error, &out, NULL) == PRESENCE_OK);
    }
    touch((presence_str){out.ptr, out.len});
    presence_text_free(&out);
    presence_error_free(error);
    error = NULL;
}

static int64_t read_clock(void *userdata) { return *(int64_t *)userdata; }

/* Fails, overflows and repeats itself now and then. */
static int32_t mint(void *userdata, char *buffer, size_t capacity) {
    (void)userdata;
    minted++;
    if (minted % 8 == 7) return minted & 8 ? -1 : INT32_MAX;
    return snprintf(buffer, capacity, "ref-%d", minted % 5);
}

static void make_table(presence_table **slot) {
    presence_options options = SIZED(presence_options);
    bool shared = rarely();
    options.dialect = (int32_t)number(2);
    options.flags = flag(PRESENCE_NO_AUTO_SWEEP) | (rarely() ? PRESENCE_NO_HISTORY : 0);
    options.history_ms = number(4) * 5000;
    options.stale_after_ms = number(4) * 1000;
    options.expire_after_ms = number(4) * 5000;
    options.max_sessions = (size_t)number(4);
    options.clock = read_clock;
    options.mint = rarely() ? mint : NULL;
    options.userdata = &now;
    /* A cut struct must not keep the clock and lose its userdata. */
    if (options.struct_size != sizeof options) options.clock = NULL;
    presence_free(*slot);
    *slot = NULL;
    if (shared) {
        options.struct_size = sizeof options;
        options.store = literal("store");
        check(presence_open(&options, slot, &error));
    } else {
        check(presence_new(OR_NULL(&options), OR_NULL(slot), &error));
    }
}

static const presence_update *update(void) {
    static presence_need needs[MOST_NEEDS];
    static presence_update made;
    made = (presence_update)SIZED(presence_update);
    made.status = (int32_t)number(6);
    made.clear = (uint32_t)number(16);
    made.task = text();
    made.spell = text();
    made.message = text();
    made.need_count = rarely() ? byte() % MOST_NEEDS : byte() % 3u;
    for (size_t i = 0; i < made.need_count; i++) {
        needs[i].action = rarely() ? text() : literal("Approve");
        needs[i].reason = text();
    }
    made.needs = OR_NULL(needs);
    return OR_NULL(&made);
}

static void make_session(presence_session_handle **slot) {
    presence_session_options options = SIZED(presence_session_options);
    options.cwd = folder();
    options.key = text();
    options.agent = text();
    options.name = text();
    if (byte() % 4 == 3) options.parent = text();
    options.harness = (int32_t)number(7);
    options.flags = flag(PRESENCE_NO_HEARTBEAT);
    presence_session_free(*slot);
    *slot = NULL;
    check(presence_session(ANY(tables), OR_NULL(&options), update(), OR_NULL(slot), &error));
    remember(last_ref, presence_session_ref(*slot));
    touch(presence_session_key(*slot));
}

static void report(void) {
    presence_report_options options = SIZED(presence_report_options);
    options.key = text();
    /* No process has the largest pid. */
    options.pid = rarely() ? (byte() % 2 ? UINT32_MAX : (uint32_t)getpid()) : 0;
    options.flags = flag(PRESENCE_RECORD_ONLY);
    check(presence_report(ANY(tables), body(), OR_NULL(&options), RESULT));
}

static void wait_once(void) {
    presence_wait_options options = SIZED(presence_wait_options);
    options.session = text();
    options.key = text();
    if (rarely()) options.checkout = folder();
    options.after = text();
    uint32_t ended = flag(PRESENCE_UNTIL_SUCCEEDED) | flag(PRESENCE_UNTIL_FAILED);
    check(presence_wait(ANY(tables), (uint32_t)number(128) | ended, OR_NULL(&options), 0, RESULT));
}

static void read_change(const presence_change *change) {
    remember(last_cursor, presence_change_cursor(change));
    presence_event_name(presence_change_event(change));
    presence_cause_name(presence_change_cause(change));
    for (size_t i = 0; i <= presence_change_record_count(change); i++)
        touch_record(presence_change_record(change, i));
    const presence_new_need *need = presence_change_new_need(change, (size_t)number(3));
    if (need) {
        touch(need->session);
        touch(need->action);
        touch(need->reason);
    }
    check(presence_change_json(change, RESULT));
}

static void read_entry(const presence_entry *entry) {
    assert((entry != NULL) == (presence_entry_revision(entry) > 0));
    assert(presence_entry_pid(entry) == 0 || presence_process_name(presence_entry_process(entry)));
    assert(presence_entry_needs_since(entry) >= -1);
    presence_status_name(presence_entry_display_status(entry));
    touch(presence_entry_key(entry));
    touch(presence_entry_name(entry));
    touch(presence_entry_harness(entry));
    touch(presence_entry_parent(entry));
    touch(presence_entry_machine(entry));
    assert((entry != NULL) == (presence_entry_status_since(entry) >= 0));
    presence_entry_time_ms(entry, (int32_t)number(7));
    presence_attention_name(presence_entry_attention(entry));
    const presence_record *record = presence_entry_record(entry);
    bool ended = record && record->ended_at >= 0;
    assert(ended == (presence_outcome_name(presence_entry_outcome(entry)) != NULL));
    touch_record(record);
    const presence_terminal *terminal = presence_entry_terminal(entry);
    if (!terminal) return;
    touch(terminal->tty);
    touch(terminal->program);
    touch(terminal->socket);
    touch(terminal->pane);
}

static void read_list(const presence_list *list) {
    size_t index = (size_t)number(3);
    const presence_entry *entry = presence_list_entry(list, index);
    assert((entry != NULL) == (index < presence_list_count(list)));
    read_entry(entry);
}

static void read_alert(const presence_alert *alert) {
    const presence_need *need = presence_alert_need(alert);
    assert((need != NULL) == (presence_alert_kind(alert) == PRESENCE_ATTENTION_NEEDS_YOU));
    if (need) {
        touch(need->action);
        touch(need->reason);
    }
    read_entry(presence_alert_entry(alert));
    check(presence_alert_json(alert, RESULT));
}

#define FREE(function, slots) (function(slots[slot]), slots[slot] = NULL)

static void free_one(int kind, int slot) {
    switch (kind) {
    case 0: FREE(presence_free, tables); break;
    case 1: FREE(presence_watcher_free, watchers); break;
    case 2: FREE(presence_session_free, sessions); break;
    case 3: FREE(presence_change_free, changes); break;
    case 4: FREE(presence_list_free, lists); break;
    case 5: FREE(presence_alerts_free, alerters); break;
    default: FREE(presence_alert_free, alerts); break;
    }
}

static int64_t since(void) { return byte() % 2 ? now : (int64_t)number(2); }

static void call(void) {
    int slot = byte() % SLOTS, fd;
    presence_table *table = tables[slot];
    switch (byte() % 48) {
    case 0: make_table(&tables[slot]); break;
    case 1: make_session(&sessions[slot]); break;
    case 2: check(presence_session_update(sessions[slot], update(), RESULT)); break;
    case 3: check(presence_session_beat(sessions[slot], RESULT)); break;
    case 4: check(presence_session_end(sessions[slot], RESULT)); break;
    case 5: check(presence_end(table, body(), RESULT)); break;
    case 6: check(presence_end_session(table, text(), text(), number(3), RESULT)); break;
    case 7: check(presence_sweep(table, RESULT)); break;
    case 8: check(presence_get(table, text(), RESULT)); break;
    case 9: check(presence_snapshot(table, flag(PRESENCE_REDACT), RESULT)); break;
    case 10: check(presence_entries(table, flag(PRESENCE_REDACT), RESULT)); break;
    case 11: check(presence_health(table, RESULT)); break;
    case 12: check(presence_status(table, RESULT)); break;
    case 13: check(presence_cursor(table, RESULT)); break;
    case 14:
        free_one(1, slot);
        check(presence_watch(ANY(tables), text(), flag(PRESENCE_REDACT), &watchers[slot], &error));
        break;
    case 15:
        free_one(3, slot);
        check(presence_watcher_next(ANY(watchers), 0, OR_NULL(&changes[slot]), &error));
        break;
    case 16: check(presence_watcher_fd(watchers[slot], OR_NULL(&fd), &error)); break;
    case 17: presence_watcher_close(watchers[slot]); break;
    case 18: read_change(changes[slot]); break;
    case 19:
        free_one(4, slot);
        check(presence_list_new(ANY(tables), flag(PRESENCE_REDACT), &lists[slot], &error));
        break;
    case 20: read_list(lists[slot]); break;
    case 21: wait_once(); break;
    case 22: now = (int64_t)((uint64_t)now + (number(200) - 20) * 1000); break;
    case 23: now = rarely() ? (int64_t)number(2) : now + (now < INT64_MAX / 2) * 86400000ll; break;
    case 24: presence_close(table); break;
    case 25: free_one(byte() % KINDS, slot); break;
    case 26: check(presence_validate_report(body(), (int32_t)number(2), RESULT)); break;
    case 27: check(presence_validate_end(body(), RESULT)); break;
    case 28:
        check(presence_diagnose(body(), (int32_t)number(2), (int32_t)number(2), RESULT));
        break;
    case 29: check(presence_discover(folder(), (int32_t)number(7), text(), RESULT)); break;
    /* Only of our own sessions: a patched body may name any path. */
    case 30: check(presence_drift(table, presence_session_ref(ANY(sessions)), RESULT)); break;
    case 32: check(presence_board(table, flag(PRESENCE_REDACT), RESULT)); break;
    case 33: check(presence_history(table, since(), flag(PRESENCE_REDACT), RESULT)); break;
    case 34:
        free_one(4, slot);
        check(presence_list_board(ANY(tables), flag(PRESENCE_REDACT), &lists[slot], &error));
        break;
    case 35:
        free_one(4, slot);
        check(presence_list_history(ANY(tables), since(), 0, &lists[slot], &error));
        break;
    case 36: check(presence_mark_seen(table, text(), &error)); break;
    case 37: check(presence_rename(table, text(), text(), &error)); break;
    case 38:
        check(presence_session_end_as(sessions[slot], (int32_t)number(5), text(), RESULT));
        break;
    case 39:
        check(presence_end_session_as(table, text(), text(), number(3), (int32_t)number(5), text(),
                                      RESULT));
        break;
    case 40:
        free_one(5, slot);
        check(presence_alerts(ANY(tables), (uint32_t)number(16), number(3) * 1000,
                              flag(PRESENCE_REDACT), &alerters[slot], &error));
        break;
    case 41:
        free_one(6, slot);
        check(presence_alerts_next(ANY(alerters), 0, OR_NULL(&alerts[slot]), &error));
        break;
    case 42: check(presence_alerts_fd(alerters[slot], OR_NULL(&fd), &error)); break;
    case 43: presence_alerts_close(alerters[slot]); break;
    case 44: read_alert(alerts[slot]); break;
    default: report(); break;
    }
}

void run_calls(const uint8_t *bytes, size_t length, const char *sound_report) {
    input = bytes;
    input_end = bytes + length;
    good_report = sound_report;
    now = 1800000000000;
    minted = 0;
    last_ref[0] = last_cursor[0] = 0;
    make_table(&tables[0]);
    for (int calls = 0; calls < MOST_CALLS && input < input_end; calls++) call();
    for (int kind = 0; kind < KINDS; kind++)
        for (int slot = 0; slot < SLOTS; slot++) free_one(kind, slot);
}
