"""For each harness: its version, how to point it at the mock, and what of it is recorded."""

import json
from dataclasses import dataclass, replace

from places import CHECKOUT, MODEL_URL, RIG
from script import Json

KEY = "sk-ant-this-key-is-made-up-0000000000"


@dataclass(frozen=True)
class Harness:
    name: str
    program: str
    package: str
    version: str
    environment: dict[str, str]
    # Files under the home that spare it the questions of a first run.
    settings: dict[str, Json | str]
    # What its screen shows once it takes a prompt, and the seconds until it really does.
    ready: str
    warm_up: float
    # The file that `hooks install` writes to, and the events to record, unless that is a plugin.
    hooks_file: str
    events: str = ""
    # Patterns, under the home, of the files that tell its state.
    evidence: tuple[str, ...] = ()
    # What sets it apart from another version of the same harness, in npm's folder and in ours.
    alias: str = ""

    @property
    def label(self) -> str:
        return self.alias or self.name

    @property
    def takes_plugin(self) -> bool:
        return not self.events

    def recording_hooks(self) -> Json:
        """The members that add record-hook.sh to `hooks_file`."""
        lines = {event: f"{RIG}/record-hook.sh {event}" for event in self.events.split()}
        if self is COPILOT:
            hooks = {event: [{"type": "command", "bash": line}] for event, line in lines.items()}
            return {"version": 1, "hooks": hooks}
        entries = {event: {"type": "command", "command": line} for event, line in lines.items()}
        return {"hooks": {event: [{"hooks": [entry]}] for event, entry in entries.items()}}


SHARED_EVENTS = """SessionStart SessionEnd UserPromptSubmit PreToolUse PermissionRequest PostToolUse
    SubagentStart SubagentStop PreCompact PostCompact Stop"""

CLAUDE = Harness(
    name="claude-code",
    program="claude",
    package="@anthropic-ai/claude-code",
    version="2.1.358",
    environment={
        "ANTHROPIC_BASE_URL": MODEL_URL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    },
    settings={
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(CHECKOUT): {"hasTrustDialogAccepted": True}},
        },
        ".claude/settings.json": {
            "permissions": {
                "defaultMode": "default",
                "allow": ["Bash(./test.sh:*)", "Bash(presence:*)", "mcp__presence"],
            }
        },
    },
    ready="for shortcuts|mode on",
    warm_up=1,
    hooks_file=".claude/settings.json",
    events=f"""{SHARED_EVENTS} PostToolUseFailure PostToolBatch PermissionDenied Notification
        StopFailure Elicitation ElicitationResult UserPromptExpansion TaskCreated TaskCompleted
        TeammateIdle CwdChanged""",
    # The star also finds a folder that CLAUDE_CONFIG_DIR names.
    evidence=(".claude*/sessions/*.json", ".claude*/projects/**/*.jsonl"),
)

CODEX = Harness(
    name="codex",
    program="codex",
    package="@openai/codex",
    version="0.177.3",
    environment={"MOCK_API_KEY": KEY},
    settings={
        # The model's name decides which tools Codex offers, so it is a real one.
        ".codex/config.toml": f"""\
model = "gpt-6.1-sol"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_updates = false

[model_providers.mock]
name = "mock"
wire_api = "responses"
base_url = "{MODEL_URL}/v1"
env_key = "MOCK_API_KEY"

[projects.{json.dumps(str(CHECKOUT))}]
trust_level = "trusted"
"""
    },
    ready=r"(?i:gpt-\S+ \w+ ·)",
    warm_up=1.5,
    hooks_file=".codex/hooks.json",
    events=f"{SHARED_EVENTS} Interrupt",
    evidence=(".codex/sessions/**/*.jsonl", ".codex/thread-writer-locks/*.lock"),
)

COPILOT = Harness(
    name="copilot",
    program="copilot",
    package="@github/copilot",
    version="1.0.102",
    environment={
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "mock",
        "COPILOT_PROVIDER_BASE_URL": f"{MODEL_URL}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
    },
    settings={".copilot/config.json": {"banner": "never", "trustedFolders": [str(CHECKOUT)]}},
    ready="commands",
    warm_up=5,
    hooks_file=".copilot/hooks/recording.json",
    events="""sessionStart sessionEnd userPromptSubmitted preToolUse permissionRequest postToolUse
        postToolUseFailure subagentStart subagentStop preCompact notification errorOccurred
        agentStop""",
    evidence=(
        ".copilot/session-state/*/events.jsonl",
        ".copilot/session-state/*/inuse.*.lock",
        ".copilot/open-sessions-state.json",
    ),
)

GEMINI = Harness(
    name="gemini",
    program="gemini",
    package="@google/gemini-cli",
    version="0.72.0",
    environment={"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": MODEL_URL},
    settings={
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
            "general": {
                "enableAutoUpdate": False,
                "enableAutoUpdateNotification": False,
                "maxAttempts": 2,
            },
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        },
        ".gemini/trustedFolders.json": {str(CHECKOUT): "TRUST_FOLDER"},
    },
    ready="Type your message",
    warm_up=4,
    hooks_file=".gemini/settings.json",
    # The hooks around the model's calls are left out: they carry the whole conversation.
    events="""SessionStart SessionEnd BeforeAgent AfterAgent BeforeTool AfterTool Notification
        PreCompress""",
    evidence=(".gemini/tmp/*/chats/**/*.json*",),
)

QWEN = Harness(
    name="qwen",
    program="qwen",
    package="@qwen-code/qwen-code",
    version="0.24.4",
    environment={
        "OPENAI_API_KEY": KEY,
        "OPENAI_BASE_URL": f"{MODEL_URL}/v1",
        "OPENAI_MODEL": "mock",
    },
    settings={
        ".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}},
            "tools": {"approvalMode": "default"},
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
    },
    ready="Type your message",
    warm_up=5,
    hooks_file=".qwen/settings.json",
    events=f"{SHARED_EVENTS} PostToolUseFailure PostToolBatch Notification StopFailure",
)

OPENCODE = Harness(
    name="opencode",
    program="opencode",
    package="opencode-ai",
    version="1.19.5",
    environment={
        "OPENCODE_DISABLE_AUTOUPDATE": "true",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "true",
        "OPENCODE_DISABLE_MODELS_FETCH": "true",
        # Or it would wait for a package of its own at each start.
        "npm_config_offline": "true",
    },
    settings={
        ".config/opencode/opencode.json": {
            "model": "mock/mock",
            "enabled_providers": ["mock"],
            "permission": {"bash": "ask"},
            "provider": {
                "mock": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"apiKey": KEY, "baseURL": f"{MODEL_URL}/v1"},
                    "models": {"mock": {}},
                }
            },
        }
    },
    ready="Ask anything",
    warm_up=5,
    hooks_file=".config/opencode/plugins/presence.js",
)
OPENCODE2 = replace(
    OPENCODE, program="opencode2", package="@opencode/cli", version="2.2.5", alias="opencode2"
)

MOCK_PROVIDER = {"api": "openai-completions", "apiKey": KEY, "baseUrl": f"{MODEL_URL}/v1"}

PI = Harness(
    name="pi",
    program="pi",
    package="@earendil-works/pi-coding-agent",
    version="1.10.0",
    environment={"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
    settings={
        ".pi/agent/models.json": {
            "providers": {"mock": MOCK_PROVIDER | {"models": [{"id": "mock"}]}}
        },
        ".pi/agent/settings.json": {"defaultModel": "mock", "defaultProvider": "mock"},
        # Pi asks nothing itself, so a person who wants that has an extension like this.
        ".pi/agent/extensions/ask.js": """export default (pi) => {
  const ask = ({ ui }) => ui.confirm("Allow once?", "");
  pi.on("tool_call", async (_, context) => ({ block: !(await ask(context)) }));
  pi.registerCommand("confirm", { handler: (_, context) => ask(context) });
};
""",
    },
    ready="mock",
    warm_up=3,
    hooks_file=".pi/agent/extensions/presence.js",
)

OPENCLAW = Harness(
    name="openclaw",
    program="openclaw",
    package="openclaw",
    version="2026.9.6",
    environment={"OPENCLAW_DISABLE_BONJOUR": "1"},
    settings={
        ".openclaw/openclaw.json": {
            "gateway": {"mode": "local", "bind": "loopback", "auth": {"token": KEY}},
            "agents": {
                "defaults": {
                    "model": {"primary": "mock/mock"},
                    "skipBootstrap": True,
                    "workspace": str(CHECKOUT),
                }
            },
            "models": {
                "catalogRefresh": {"enabled": False},
                "providers": {"mock": MOCK_PROVIDER | {"models": [{"id": "mock", "name": "mock"}]}},
            },
            "tools": {"toolSearch": False},
            "update": {"checkOnStart": False},
        }
    },
    ready="connected . idle",
    warm_up=3,
    hooks_file=".openclaw/extensions/presence/index.mjs",
)

HARNESSES = (CLAUDE, CODEX, COPILOT, GEMINI, QWEN, OPENCODE, OPENCODE2, PI, OPENCLAW)
