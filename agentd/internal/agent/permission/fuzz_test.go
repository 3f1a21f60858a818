package permission

import "testing"

// FuzzScript checks that no text hides a command from a rule that allows only echo.
func FuzzScript(f *testing.F) {
	f.Add(`echo "a;b" && echo $(date) > out`)
	f.Add("cat <<END\n`id`\nEND\nf() { x=1 eval \"$y\"; }")
	gate := Gate{{Settings: map[Capability]Decision{Shell: Ask}, Rules: []Rule{{Tool: "shell", Match: "echo *", Decision: Allow}}}}
	f.Fuzz(func(t *testing.T, text string) {
		script := "rm x\n" + text
		if verdict := gate.Check("shell", Script(script), func(Grant) bool { return false }); verdict.Decision == Allow {
			t.Errorf("%q is allowed", script)
		}
	})
}
