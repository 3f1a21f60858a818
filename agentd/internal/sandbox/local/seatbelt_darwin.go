package local

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/seatbelt"
)

// systemFolders are readable in every sandbox.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/opt", "/Library", "/Applications", "/nix/store",
	"/System/Library", "/System/iOSSupport", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/private/etc", "/private/var/select",
	"/private/var/db/timezone", "/private/var/db/dyld", "/private/var/db/xcode_select_link", "/private/var/db/DarwinDirectory",
}

// confiner is the part of a host that is particular to macOS.
type confiner struct{}

func (confiner) dismiss() {}

func (h *host) probe(int) finding {
	if err := h.try(Seatbelt); err != nil {
		return finding{level: None, advice: fmt.Sprintf("Seatbelt does not work here (%v). It cannot start inside another sandbox.", err)}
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
	// Apple's git, cc and python3 go through xcrun. Neither it nor zsh heeds TMPDIR.
	s.env = append(s.env, "xcrun_db="+filepath.Join(paths.tmp, "xcrun_db"), "TMPPREFIX="+filepath.Join(paths.tmp, "zsh"))
	p := seatbelt.Profile{
		Hidden:   slices.Concat(h.hidden, h.tools().Credentials, []string{"/Library/Keychains"}),
		Readable: paths.readable, Writable: paths.writable, Certificates: s.spec.Egress != nil,
	}
	for _, name := range s.spec.ReadOnly {
		p.Protected = append(p.Protected, filepath.Join(s.spec.Workspace, name))
	}
	// Rules go by path, so the folders on the way must stay where they are.
	for _, name := range slices.Concat(s.spec.ReadOnly, beneath(s.spec.Workspace, h.hidden)) {
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			p.Pinned = append(p.Pinned, filepath.Join(s.spec.Workspace, dir))
		}
	}
	if p.Ports, err = s.serve(); err != nil {
		return err
	}
	for _, port := range s.spec.Loopback {
		p.Ports = append(p.Ports, int(port))
	}
	s.wrapper = p.Wrapper()
	return nil
}
