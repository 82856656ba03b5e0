"""What a fixture keeps of a payload or of a line of evidence."""

import re
from typing import Any

from script import Json

LONGEST_TEXT = 60
# Whole lines that say nothing of the state, by their type or their payload's.
IDLE_TALK = re.compile(
    r"""attachment | api-request.* | file-history-.* | atis-latch | cost-state | last-prompt
    | (permission-)?mode | tools-used | stop_hook_summary
    | additional_tools | world_state | thread_settings_applied | token_.* | message | reasoning
    | hook\.(start|end) | system\.message | session\.(usage_.*|model_change) | model\..*""",
    re.X,
)
# Members, at any depth, that are bulky or the same everywhere.
BALLAST = re.compile(
    r"""(?i:.*(usage|tokens?|telemetry|metrics|model|metadata).*) | uuid | .*Uuid | .*UUID
    | userType | gitBranch | slug | requestRef | apiBlockIndex | turnPosition | turnPromptId
    | stop_details | stop_sequence | peer.* | messagingSocketPath | asksForConvertedSkills
    | permission_suggestions | description | options | requestedSchema | wireToolInputs
    | base_instructions | developer_instructions | git | context | context_window | .*_roots
    | turn_attribution | permission_profile | .*sandbox_policy | disabled_plugin_ids | parsed_cmd
    | text_elements | client_id | formatted_output | aggregated_output | replacement_history
    | parentId | interactionId | apiCallId | .*[mM]essageId | parentAgentTaskId | rte
    | transformedContent | supportedNative.* | promptRequest | shellToolInfo | commands
    | commandSegments | possible(Paths|Urls) | codeChanges | stack | thoughts | resultDisplay
    | displayName | renderOutputAsMarkdown | projectHash""",
    re.X,
)


def trim(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: trim(it) for name, it in value.items() if not BALLAST.fullmatch(name)}
    if isinstance(value, list):
        return [trim(it) for it in value]
    if isinstance(value, str) and not re.fullmatch(r"/\S+", value):
        return value[:LONGEST_TEXT]
    return value


def matters(line: Json) -> bool:
    # It is the first sign in Copilot's log that a turn is coming.
    if line.get("type") == "hook.start" and line["data"]["hookType"] == "userPromptSubmitted":
        return True
    names = line.get("type"), line.get("subtype"), line.get("payload", {}).get("type")
    return not any(name and IDLE_TALK.fullmatch(name) for name in names)
