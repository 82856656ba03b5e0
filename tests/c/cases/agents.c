// Hooks, joining and pruning.
#include "harness.h"

#define STOP S("{\"session_id\":\"a\",\"hook_event_name\":\"Stop\"}")

TEST(a_hook_gives_its_record_or_nothing) {
  presence_table *table = new_table();
  presence_str unnamed = S("{\"session_id\":\"a\",\"tool_name\":\"Bash\"}");
  presence_hook_options *options = SIZED(presence_hook_options, .event = S("PermissionRequest"));
  GIVES(presence_hook(table, S("claude-code"), unnamed, options, &out, &error), "Approve Bash");
  options->event = S("CwdChanged");
  OK(presence_hook(table, S("claude-code"), unnamed, options, &out, &error));
  CHECK(out.ptr == NULL);
  OK(presence_hook(table, S("claude-code"), STOP, NULL, NULL, NULL));
  GIVES(presence_entries(table, 0, &out, &error), "\"display_status\":\"idle\"");
  presence_free(table);
}

TEST(a_bad_hook_names_its_field) {
  presence_table *table = new_table();
  REFUSES(presence_hook(NULL, S("codex"), STOP, NULL, &out, &error), "table");
  REFUSES(presence_hook(table, PRESENCE_NONE, STOP, NULL, &out, &error), "harness");
  REFUSES(presence_hook(table, S("vim"), STOP, NULL, &out, &error), "harness");
  REFUSES(presence_hook(table, S("codex"), PRESENCE_NONE, NULL, &out, &error), "payload");
  REFUSES(presence_hook(table, S("codex"), STOP, SIZED(presence_hook_options, .flags = 1), &out,
                        &error),
          "flags");
  FAILS(presence_hook(table, S("codex"), S("{"), NULL, &out, &error), INVALID_JSON, "payload");
  CHECK(count_sessions(table) == 0);
  presence_free(table);
}

TEST(a_joined_report_and_end_reach_the_agent_above) {
  presence_table *table = new_table();
  OK(presence_hook(table, S("claude-code"), STOP,
                   SIZED(presence_hook_options, .pid = (uint32_t)getppid()), NULL, &error));
  presence_report_options *join = SIZED(presence_report_options, .flags = PRESENCE_JOIN);
  GIVES(presence_report(table, WORKING, join, &out, &error), "\"created\":false");
  join->flags |= PRESENCE_RECORD_ONLY;
  OK(presence_report(table, ASKING, join, &out, &error));
  CHECK(strncmp(out.ptr, "{\"session\":", 11) == 0 && take("Approve"));
  FAILS(presence_end(table, END, &out, &error), NOT_FOUND, "checkout.path");
  GIVES(presence_end_joined(table, END, &out, &error), "\"status\":\"done\"");
  CHECK(count_sessions(table) == 0);
  presence_free(table);
}

TEST(prune_only_lists_until_it_is_told_to_apply) {
  int64_t now = 0;
  presence_table *table = table_at(&now);
  OK(presence_report(table, WORKING, NULL, NULL, &error));
  GIVES(presence_prune(table, 0, 0, &out, &error), "\"sessions\":[]");
  now = 100000;
  GIVES(presence_prune(table, 0, 0, &out, &error), "\"outcome\":\"previewed\"");
  REFUSES(presence_prune(table, 0, PRESENCE_REDACT, &out, &error), "flags");
  CHECK(count_sessions(table) == 1);
  OK(presence_prune(table, 0, PRESENCE_APPLY, NULL, &error));
  CHECK(count_sessions(table) == 0);
  presence_free(table);
}
