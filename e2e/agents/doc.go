// Package agents holds the tests that run Claude Code, Codex, Gemini CLI and opencode as crew members, on a scripted model.
// They have the build tag "long", and `task install:agents` installs what they need.
package agents
