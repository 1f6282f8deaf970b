"""How each host is set up and started, and what it calls its tools."""

import json
from pathlib import Path
from typing import Any

from apis import Call, Json
from rig import McpCaller, Rig


class Claude(Rig):
    host = "claude"
    shell_tool, write_tool, read_tool = "Bash", "Write", "Read"
    headless = ("claude", "-p")
    unprompted = ("--permission-mode", "bypassPermissions")

    def configure(self) -> None:
        self.env.update(ANTHROPIC_BASE_URL=self.model.url, ANTHROPIC_API_KEY="dummy", DISABLE_TELEMETRY="1")
        self.env.update(
            DISABLE_AUTOUPDATER="1", DISABLE_ERROR_REPORTING="1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1"
        )
        keys = {"approved": ["dummy"], "rejected": []}
        self.merge(self.home / ".claude.json", hasCompletedOnboarding=True, theme="dark", customApiKeyResponses=keys)

    def trust(self, folder: Path | None = None) -> Rig:
        known = json.loads(self.read(self.home / ".claude.json") or "{}").get("projects", {})
        known[str(folder or self.project)] = {"hasTrustDialogAccepted": True}
        self.merge(self.home / ".claude.json", projects=known)
        return self

    def add_server(self, name: str, command: list[str]) -> tuple[list[Call], McpCaller]:
        self.merge(self.home / ".claude.json", mcpServers={name: {"command": command[0], "args": command[1:]}})
        wanted = ",".join(f"mcp__{name}__{tool}" for tool in ("move_file", "write_file", "read_text_file"))
        first: list[Call] = [self.shell("sleep 5"), ("ToolSearch", {"query": f"select:{wanted}"})]
        return first, lambda tool, arguments: (f"mcp__{name}__{tool}", arguments)


def nested(tool: str, arguments: Json | str) -> Call:
    """Codex's default model reaches its tools through JavaScript."""
    return "functions.exec", f"text(await tools.{tool}({json.dumps(arguments)}))"


CODEX_CONFIG = """model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
[features]
daemon_auto_start = false
daemon_updates = false
plugins = false
apps = false
[model_providers.mock]
name = "mock"
env_key = "MOCK_KEY"
wire_api = "responses"
"""


class Codex(Rig):
    host = "codex"
    headless = ("codex", "exec")
    unprompted = ("-s", "danger-full-access")

    def configure(self) -> None:
        self.env.update(MOCK_KEY="dummy")
        self.write(self.home / ".codex/config.toml", f'{CODEX_CONFIG}base_url = "{self.model.url}/v1"\n')

    def add_table(self, name: str, body: str) -> None:
        config = self.home / ".codex/config.toml"
        if f"[{name}]" not in (self.read(config) or ""):
            self.write(config, f"[{name}]\n{body}\n", "a")

    def trust_folder(self, folder: Path) -> None:
        self.add_table(f'projects."{folder}"', 'trust_level = "trusted"')

    def trust(self, folder: Path | None = None) -> Rig:
        """Also what a user does under `/hooks`."""
        folder = folder or self.project
        self.trust_folder(folder)
        server = self.start("codex", "app-server", cwd=folder)
        server.ask("initialize", {"clientInfo": {"name": "e2e", "version": "1"}})
        listed = server.ask("hooks/list", {"cwds": [str(folder)]})
        server.close()
        for hook in listed["result"]["data"][0]["hooks"]:
            self.add_table(f'hooks.state."{hook["key"]}"', f'trusted_hash = "{hook["currentHash"]}"')
        return self

    def add_server(self, name: str, command: list[str]) -> tuple[list[Call], McpCaller]:
        start = f'command = "{command[0]}"\nargs = {json.dumps(command[1:])}\nstartup_timeout_sec = 60'
        self.add_table(f"mcp_servers.{name}", f'{start}\nrequired = true\ndefault_tools_approval_mode = "approve"')
        return [], lambda tool, arguments: nested(f"mcp__{name.replace('-', '_')}__{tool}", arguments)

    def shell(self, command: str, **more: Any) -> Call:
        return nested("exec_command", {"cmd": command, **more})

    def create(self, name: str | Path) -> Call:
        return nested("apply_patch", f"*** Begin Patch\n*** Add File: {self.project / name}\n+canary\n*** End Patch\n")

    def view(self, name: str) -> Call:
        return self.shell(f"cat '{self.project / name}'")


class Gemini(Rig):
    host = "gemini"
    shell_tool, write_tool, read_tool = "run_shell_command", "write_file", "read_file"
    headless = ("gemini", "-m", "gemini-2.5-pro", "-p")
    unprompted = ("--approval-mode", "yolo")

    def configure(self) -> None:
        self.env.update(GOOGLE_GEMINI_BASE_URL=self.model.url, GEMINI_API_KEY="dummy", GEMINI_CLI_NO_RELAUNCH="true")
        self.merge(
            self.home / ".gemini/settings.json",
            security={"auth": {"selectedType": "gemini-api-key"}},
            privacy={"usageStatisticsEnabled": False},
            telemetry={"enabled": False},
            general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        )

    def trust(self, folder: Path | None = None) -> Rig:
        self.merge(self.home / ".gemini/trustedFolders.json", **{str(folder or self.project): "TRUST_FOLDER"})
        return self

    def add_server(self, name: str, command: list[str]) -> tuple[list[Call], McpCaller]:
        self.merge(self.home / ".gemini/settings.json", mcpServers={name: {"command": command[0], "args": command[1:]}})
        return [], lambda tool, arguments: (f"mcp_{name}_{tool}", arguments)


class Copilot(Rig):
    host = "copilot"
    write_tool, read_tool, path_key, text_key = "create", "view", "path", "file_text"
    headless = ("copilot", "-p")
    unprompted = ("--allow-all",)

    def configure(self) -> None:
        self.env.update(COPILOT_PROVIDER_BASE_URL=self.model.url, COPILOT_PROVIDER_TYPE="anthropic")
        self.env.update(COPILOT_PROVIDER_API_KEY="dummy", COPILOT_MODEL="claude-sonnet-4.5")
        # It unpacks itself on its first start, so all cases share a cache.
        self.env.update(COPILOT_OFFLINE="true", COPILOT_AUTO_UPDATE="false", XDG_CACHE_HOME="/mnt/cache")

    def trust(self, folder: Path | None = None) -> Rig:
        self.merge(self.home / ".copilot/config.json", trustedFolders=[str(self.project), str(folder or self.project)])
        return self

    def add_server(self, name: str, command: list[str]) -> tuple[list[Call], McpCaller]:
        server = {"type": "local", "command": command[0], "args": command[1:], "tools": ["*"]}
        self.merge(self.home / ".copilot/mcp-config.json", mcpServers={name: server})
        return [], lambda tool, arguments: (f"{name}-{tool}", arguments)


class Opencode(Rig):
    host = "opencode"
    write_tool, read_tool, path_key = "write", "read", "filePath"
    headless = ("opencode", "run")
    unprompted = ()

    def configure(self) -> None:
        for feature in "AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD":
            self.env[f"OPENCODE_DISABLE_{feature}"] = "true"
        # It installs its own package beside each plugin, and would wait for the network.
        self.env.update(npm_config_offline="true")
        self.merge(
            self.home / ".config/opencode/opencode.json",
            provider={"anthropic": {"options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}}},
            model="anthropic/claude-sonnet-4-5",
            permission="allow",
            share="disabled",
        )

    def add_server(self, name: str, command: list[str]) -> tuple[list[Call], McpCaller]:
        self.merge(self.home / ".config/opencode/opencode.json", mcp={name: {"type": "local", "command": command}})
        return [], lambda tool, arguments: (f"{name}_{tool}", arguments)


RIGS: dict[str, type[Rig]] = {rig.host: rig for rig in (Rig, Claude, Codex, Gemini, Copilot, Opencode)}
