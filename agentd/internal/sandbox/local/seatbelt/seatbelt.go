// Package seatbelt writes profiles for the sandbox of macOS. It makes no system call, so it is tested everywhere.
//
// Of the rules that name an operation in the same way, the last that matches decides. But one that names
// file-read-data beats one that names file-read*, in either order. So whatever a later rule may have to
// allow again is denied by its wildcard.
package seatbelt

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// base lets programs start, and lets them reach no service that could act for them.
// The sysctls are listed because kern.procargs2 has the variables of the user's other processes.
const base = `(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.bootargs") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname")
  (sysctl-name "kern.ipc.somaxconn") (sysctl-name "kern.ngroups") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.tcsm_available")
  (sysctl-name "kern.tcsm_enable") (sysctl-name "kern.usrstack64") (sysctl-name "kern.version") (sysctl-name "vm.loadavg")
  (sysctl-name "security.mac.lockdown_mode_state") (sysctl-name "sysctl.proc_cputype") (sysctl-name "sysctl.proc_translated"))
; Java and V8 ask about the processor with these.
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.PowerManagement.control"))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
; Only a terminal that was made in the sandbox has the extension. One that it was given is open already.
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
`

// AnyPort opens all of the loopback if it is among [Profile.Ports], and lets commands listen there too.
const AnyPort = 0

// A Profile says what commands may use. Its paths are absolute and free of links, and the innermost that covers a file decides.
type Profile struct {
	Hidden, Readable, Writable []string
	// Protected paths cannot be written, whatever covers them. Pinned folders cannot be made, moved or removed.
	Protected, Pinned []string
	// Ports are those of the loopback, which commands share with the user's own programs.
	Ports []int
	// Certificates lets commands have the system check one, as Go does.
	Certificates bool
}

// Wrapper returns what goes before a command line. Paths are passed as parameters, so that none is read as code.
func (p Profile) Wrapper() []string {
	text, parameters := base, []string{}
	add := func(rules, path string) {
		name := fmt.Sprint("P", len(parameters))
		parameters = append(parameters, "-D"+name+"="+path)
		text += fmt.Sprintf(rules+"\n", `(param "`+name+`")`)
	}
	rules := map[string]string{}
	for _, path := range p.Hidden {
		rules[path] = "(deny file-read* file-write* (subpath %s))"
	}
	for _, path := range p.Readable {
		rules[path] = "(allow file-read* (subpath %s)) (deny file-write* (subpath %[1]s))"
	}
	for _, path := range p.Writable {
		rules[path] = "(allow file-read* file-write* (subpath %s))" +
			" (allow network-bind network-inbound (local unix-socket (subpath %[1]s))) (allow network-outbound (remote unix-socket (subpath %[1]s)))"
	}
	for _, path := range slices.Sorted(maps.Keys(rules)) { // which puts a folder before those inside it
		add(rules[path], path)
	}
	for _, path := range p.Protected {
		add("(deny file-write* (subpath %s))", path)
	}
	for _, path := range p.Pinned {
		add("(deny file-write-create file-write-unlink (literal %s))", path)
	}
	text += "(allow file-read-metadata)\n" // Programs look at each folder above the workspace.
	for _, port := range p.Ports {
		number := strconv.Itoa(port)
		if port == AnyPort {
			number, text = "*", text+`(allow network-bind network-inbound (local ip "localhost:*"))`+"\n"
		}
		text += `(allow network-outbound (remote ip "localhost:` + number + `"))` + "\n"
	}
	if p.Certificates {
		text += `(allow mach-lookup (global-name "com.apple.trustd.agent"))` + "\n"
	}
	return slices.Concat([]string{"/usr/bin/sandbox-exec", "-p", text}, parameters, []string{"--"})
}
