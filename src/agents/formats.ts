export const formats = [
  "claude-hook",
  "claude-stream",
  "claude-transcript",
  "codex-hook",
  "codex-exec",
  "gemini-hook",
  "gemini-stream",
  "opencode",
  "mcp",
] as const;
export type Format = (typeof formats)[number];
