// A small repository, and what a scripted agent does to it.
import type { Reply } from "./model";

const login = `package auth

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrLocked is returned for an account with too many failed attempts.
var ErrLocked = errors.New("the account is locked")

// Login checks a password, and starts a session.
func (s *Server) Login(ctx context.Context, name, password string) (*Session, error) {
	user, err := s.users.Find(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("find %s: %w", name, err)
	}
	if !user.HasPassword(password) {
		return nil, ErrWrongPassword
	}
	return s.sessions.Start(ctx, user, 30*time.Minute)
}

// Logout ends a session.
func (s *Server) Logout(ctx context.Context, id string) error {
	return s.sessions.End(ctx, id)
}
`;

const loginTest = `package auth

func TestLoginRetry(t *testing.T) {
	s := start(t)
	time.Sleep(50 * time.Millisecond)
	login(t, s)
}
`;

const throttle = `package auth

import "time"

const maxFailures = 5

// throttle counts each account's recent failures.
type throttle struct {
	failures map[string][]time.Time
}

func (t *throttle) allows(name string) bool {
	return len(t.failures[name]) < maxFailures
}
`;

export const shop = {
  "auth/login.go": login,
  "auth/login_test.go": loginTest,
  "docs/accounts.md": "# Accounts\n\nA session lasts for 30 minutes.\n",
  "go.sum": "golang.org/x/crypto v0.31.0 h1:ihbySMvVjLAeSH1IbfcRTkD\n",
  "test.sh": String.raw`for p in api auth billing; do printf '\033[32mok\033[0m    example.com/shop/%s\t0.2s\n' $p; done`,
  VERSION: "1.8.1\n",
};

const edit = (path: string, old: string, next: string): object => ({ path, old, new: next });

export const lockOutPrompt = "Lock an account for 15 minutes after five wrong passwords.";

export const lockOut: Reply[] = [
  { call: ["filesystem", { operation: "read", path: "auth/login.go" }] },
  {
    thought: "ErrLocked exists, but nothing returns it. The count belongs beside the password check.",
    text: "`ErrLocked` is declared but never returned. I’ll count failures in a small `throttle`, and ask it first.",
    call: [
      "patch",
      {
        edits: [
          edit(
            "auth/login.go",
            "\tuser, err := s.users.Find",
            "\tif !s.throttle.allows(name) {\n\t\treturn nil, ErrLocked\n\t}\n\tuser, err := s.users.Find",
          ),
          edit(
            "auth/login.go",
            "\t\treturn nil, ErrWrongPassword",
            "\t\treturn nil, s.throttle.fail(name, ErrWrongPassword)",
          ),
          edit("auth/throttle.go", "", throttle),
          edit("docs/accounts.md", "30 minutes.", "30 minutes. Five wrong passwords lock an account for 15."),
          edit(
            "go.sum",
            "golang.org/x/crypto",
            "golang.org/x/time v0.9.0 h1:EsRrnYcQiGH5T0ufO9Ll\ngolang.org/x/crypto",
          ),
        ],
      },
    ],
  },
  { call: ["shell", { command: "sh test.sh" }] },
  {
    text: `Five wrong passwords now lock an account for **15 minutes**.

- \`Login\` asks the throttle *before* it looks the user up, so a locked account costs no query.
- The limit follows [OWASP’s advice](https://owasp.org/www-community/controls/Blocking_Brute_Force_Attacks).`,
  },
  { call: ["patch", { edits: [edit("auth/throttle.go", "const maxFailures = 5", "const maxFailures = 3")] }] },
  {
    text: `The limit is now three:

| Failures | Before | Now |
|---|---|---|
| 3 | open | locked |
| 5 | locked | locked |

\`\`\`go
const maxFailures = 3 // in any 15 minutes
\`\`\``,
  },
];

export const lockOutTasks = `- {name: build, prompt: "${lockOutPrompt}", check: sh test.sh}
- {name: unit, needs: [build], run: sh test.sh}
- {name: vet, needs: [build], run: git diff --check base}
- {name: ship, needs: [unit, vet], approval: Open a pull request for this?}`;

const tryOf = (delay: string, says: string): Reply[] => [
  { call: ["patch", { edits: [edit("auth/login_test.go", "time.Sleep(50 * time.Millisecond)", delay)] }] },
  { text: says },
];

/** For docs/examples/best-of-three.yaml. */
export const tries: Record<string, Reply[]> = {
  "Compare them": [
    { call: ["set_outputs", { winner: "try-clearest" }] },
    { text: "`try-clearest` removes the race. The others only make it rarer." },
  ],
  "the smallest": tryOf("time.Sleep(500 * time.Millisecond)", "I made the sleep ten times as long."),
  "the clearest": tryOf("<-s.Ready()", "The test now waits for the server’s **ready** signal."),
  "the fastest": tryOf("retry(t, 3, s.Ping)", "It pings the server up to three times before it logs in."),
};
