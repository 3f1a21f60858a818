package local

import (
	"fmt"
	"os"
	"strings"
)

// systemFolders are readable in every sandbox, if they exist.
var systemFolders = []string{
	"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
	"/nix/store", "/gnu/store", "/snap", processors,
}

func (h *host) probe(spares int) finding {
	h.spares = make(chan *spare, max(spares, 1))
	h.keepReady = spares > 0
	h.landlockABI = landlockABI()
	h.prepareSpares() // beside the trial's own, so that the first sandbox need not wait for one
	cause := h.try(Namespaces)
	if cause == nil {
		return finding{level: Namespaces}
	}
	h.keepReady = false
	fix, command := namespaceFix(setting)
	advice := fmt.Sprintf("Namespaces do not work here (%v). %s", cause, fix)
	if err := h.try(Landlock); err != nil {
		return finding{level: None, advice: fmt.Sprintf("Landlock does not work here (%v). %s", err, advice), profile: command}
	}
	return finding{level: Landlock, advice: "Tasks cannot listen on a port, or have an image or services. " + advice, profile: command}
}

func (h *host) confine(s *box) error {
	if s.level == Landlock {
		return h.confineByLandlock(s)
	}
	return h.confineByNamespaces(s)
}

// namespaceFix names what forbids namespaces, and how to allow them. If that is an AppArmor profile, it also returns the command line alone.
func namespaceFix(setting func(path string) string) (fix, profile string) {
	switch {
	case setting("/proc/sys/user/max_user_namespaces") == "0":
		return "Allow them with: sudo sysctl -w user.max_user_namespaces=15000", ""
	case setting("/proc/sys/kernel/unprivileged_userns_clone") == "0":
		return "Allow them with: sudo sysctl -w kernel.unprivileged_userns_clone=1", ""
	case strings.Contains(setting("/proc/self/status"), "Seccomp:\t2"):
		return "A container or service manager filters this process's system calls. Docker needs: " +
			"--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined", ""
	case setting("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		program, _ := os.Executable()
		return "AppArmor restricts them. Allow them for this program alone, and start it again:\n" + installProfile(program), installProfile(program)
	}
	return "They need Linux 5.12 or later, with user namespaces allowed and /proc not masked.", ""
}

// installProfile returns a command line that installs, for one program, what deploy/apparmor/axcrew holds.
func installProfile(program string) string {
	name := "axcrew" + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '.'
	}, program)
	pattern := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace(program)
	profile := fmt.Sprintf(`abi <abi/4.0>, profile %s "%s" flags=(unconfined) { userns, }`, name, pattern)
	return fmt.Sprintf(`printf '%%s\n' '%s' | sudo tee /etc/apparmor.d/%s && sudo apparmor_parser -r /etc/apparmor.d/%[2]s`,
		strings.ReplaceAll(profile, "'", `'\''`), name)
}

func setting(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}
