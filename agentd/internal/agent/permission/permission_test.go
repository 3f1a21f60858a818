package permission

import "testing"

func none(Grant) bool { return false }

func decide(setting Decision, script string, rules ...Rule) Decision {
	return Gate{{map[Capability]Decision{Shell: setting}, rules}}.Check("shell", Script(script), none).Decision
}

func TestAnAllowRuleCoversOnlyItsOwnCommand(t *testing.T) {
	rules := []Rule{{"shell", "git status *", Allow}, {"shell", "echo *", Allow}}
	for want, scripts := range map[Decision][]string{
		Allow: {
			"git status", `git status && echo "a;b"`, "git  'status' -s | echo\necho {}", "echo a 2>&1 >/dev/null", "(echo a) # rm x",
			"echo <<'E'\n$(rm x)\nE", "if git status; then echo y; fi", `echo '$(rm x)' \* HEAD~1`,
		},
		Ask: {
			"git status && rm x", "git status; rm x", "git status | rm x", "git status\nrm x", "git status & rm x", "git statusx", "'git status'",
			"echo $(rm x)", "echo `rm x`", "echo <(rm x)", "echo <<E\n$(rm x)\nE", "echo $X", "echo *", "echo {a,b}", "$X status", "echo 'unclosed",
			"echo a > f", "echo a >& f", "echo a &>/dev/null rm x", "echo < f", "PATH=. git status", "PATH=.; git status", "export PATH=.; git status",
			"for PATH in .; do git status; done", "./git status", "echo() { rm x; }; echo", "((PATH=1)); echo", "echo a\r#; rm x", "echo <<E\n${P:=.}\nE",
			"for ((;;)); do echo; done", "[[ -v x ]]", "echo {PATH}>/dev/null; git status",
		},
	} {
		for _, script := range scripts {
			if got := decide(Ask, script, rules...); got != want {
				t.Errorf("%q: got %s, want %s", script, got, want)
			}
		}
	}
}

func TestADenyRuleSeesThroughSpellings(t *testing.T) {
	for want, scripts := range map[Decision][]string{
		Deny: {
			"git push", "true && git push -f", `g"i"t pu\sh`, "/usr/bin/git push", "A=1 git push", "env A=1 git push", "timeout 5 git push",
			"echo $(git push)", "bash -lc 'git push'", "eval git push", "git push $X", "sudo sh -c 'git push'", "time git push",
		},
		Ask:   {"$X push", "git $X", "git pus?", "git {push,x}", "echo git push | sh", "eval $X", "xargs $X", `git $'push'`},
		Allow: {"git status", "echo git push", "ls $X *.go", "git log $X", "git pushy", "find . -name x"},
	} {
		for _, script := range scripts {
			if got := decide(Allow, script, Rule{"shell", "git push *", Deny}); got != want {
				t.Errorf("%q: got %s, want %s", script, got, want)
			}
		}
	}
}

func TestPrecedence(t *testing.T) {
	allow, ask, deny := Rule{"shell", "ls", Allow}, Rule{"shell", "l*", Ask}, Rule{"shell", "", Deny}
	for i, c := range [][2]Decision{
		{decide(Allow, "$X"), Allow}, {decide(Allow, "ls", allow, ask), Ask}, {decide(Ask, "ls", deny, ask, allow), Deny}, {decide(Deny, "ls", allow), Deny},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %s, want %s", i, c[0], c[1])
		}
	}
}

func TestAGrantOfAnUnknownCommandCoversOnlyItsScript(t *testing.T) {
	gate, grants := Gate{Defaults(false)}, map[Grant]bool{}
	check := func(script string) Verdict {
		return gate.Check("shell", Script(script), func(g Grant) bool { return grants[g] })
	}
	for _, script := range []string{"X=ls; $X", "echo; X=rm"} {
		for _, n := range check(script).Because {
			grants[n.Grant()] = true
		}
	}
	if check("X=ls; $X").Decision != Allow || check("X=rm; $X").Decision != Ask {
		t.Errorf("the grants are %v", grants)
	}
}

func TestPathsAndHosts(t *testing.T) {
	for _, c := range []struct {
		rule    Rule
		need    Need
		matches bool
	}{
		{Rule{"read", ".env", Deny}, Need{Capability: Read, Subject: "a/b/.ENV"}, true},
		{Rule{"read", "./.env", Deny}, Need{Capability: Read, Subject: "a/.env"}, false},
		{Rule{"write", "docs/", Allow}, Need{Capability: Write, Subject: "docs/a/b.md"}, true},
		{Rule{"write", "docs/**", Allow}, Need{Capability: Write, Subject: "main.go", Aliases: []string{"docs/link"}}, false},
		{Rule{"write", "docs/**", Deny}, Need{Capability: Read, Subject: "docs/a"}, false},
		{Rule{"network", "*.Example.com", Allow}, Need{Capability: Network, Subject: "a.example.com:443"}, true},
		{Rule{"network", "*.example.com", Allow}, Need{Capability: Network, Subject: "a.example.com.test:443"}, false},
		{Rule{"network", "example.com:443", Allow}, Need{Capability: Network, Subject: "example.com:22"}, false},
	} {
		if got := c.rule.decide("any", c.need) != ""; got != c.matches {
			t.Errorf("%v on %v: got %t", c.rule, c.need, got)
		}
	}
}
