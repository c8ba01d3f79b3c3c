/** The names alone, so that the command line can list them without loading any mapping. */
export const formats = [
  "claude-hook",
  "claude-stream",
  "claude-transcript",
  "codex-hook",
  "codex-exec",
  "codex-rollout",
  "gemini-hook",
  "gemini-stream",
  "gemini-chat",
  "opencode",
  "opencode-session",
  "mcp",
  "log",
] as const;
export type Format = (typeof formats)[number];

export const agentNames = ["claude", "codex", "gemini", "opencode"] as const;
export type AgentName = (typeof agentNames)[number];
