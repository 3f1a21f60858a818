package local

import (
	"fmt"
	"path/filepath"
	"slices"
)

// systemFolders are readable in every sandbox.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/opt", "/Library", "/Applications", "/nix/store",
	"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
	"/private/etc", "/private/var/select", "/private/var/db/timezone", "/private/var/db/dyld",
}

// baseProfile lets programs start, and lets them reach no service that could act for them.
const baseProfile = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (subpath "/dev/fd"))
`

// confiner is the part of a host that is particular to macOS.
type confiner struct{}

func (confiner) dismiss() {}

func (h *host) probe(int) finding {
	if err := h.try(Seatbelt); err != nil {
		return finding{None, fmt.Sprintf("Seatbelt does not work here (%v). It cannot start inside another sandbox.", err)}
	}
	return finding{level: Seatbelt}
}

func (h *host) confine(s *box) error {
	paths, err := h.furnish(s)
	if err != nil {
		return err
	}
	if err := h.lendKeeper(s); err != nil {
		return err
	}
	p := profile{text: baseProfile}
	// The last rule that matches decides, so outer folders come before inner ones.
	all := slices.Concat(paths.readable, paths.writable, h.hidden, h.tools().Credentials, []string{"/Library/Keychains"})
	slices.Sort(all)
	for _, path := range slices.Compact(all) {
		switch {
		case slices.Contains(paths.writable, path):
			p.rule("allow file-read* file-write*", "subpath", path)
		case slices.Contains(paths.readable, path):
			p.rule("allow file-read*", "subpath", path)
			p.rule("deny file-write*", "subpath", path)
		default:
			p.rule("deny file-read-data file-read-xattr file-write*", "subpath", path)
		}
	}
	for _, name := range s.spec.ReadOnly {
		p.rule("deny file-write*", "subpath", filepath.Join(s.spec.Workspace, name))
	}
	// Rules go by path, so the folders on the way must stay where they are.
	for _, name := range slices.Concat(s.spec.ReadOnly, beneath(s.spec.Workspace, h.hidden)) {
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			p.rule("deny file-write-create file-write-unlink", "literal", filepath.Join(s.spec.Workspace, dir))
		}
	}
	ports, err := s.serve()
	if err != nil {
		return err
	}
	for _, port := range ports {
		p.text += fmt.Sprintf("(allow network-outbound (remote tcp \"localhost:%d\"))\n", port)
	}
	if s.spec.Egress != nil {
		p.text += "(allow mach-lookup (global-name \"com.apple.trustd.agent\"))\n" // It checks certificates.
	}
	s.wrapper = slices.Concat([]string{"/usr/bin/sandbox-exec", "-p", p.text}, p.parameters, []string{"--"})
	return nil
}

// profile passes paths as parameters, so that none is read as code.
type profile struct {
	text       string
	parameters []string
}

func (p *profile) rule(action, filter, path string) {
	name := fmt.Sprint("P", len(p.parameters))
	p.parameters = append(p.parameters, "-D"+name+"="+path)
	p.text += fmt.Sprintf("(%s (%s (param %q)))\n", action, filter, name)
}
