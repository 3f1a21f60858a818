//go:build linux || darwin

package local

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// trustFolder is where commands find the certificates that this process trusts.
const trustFolder = "/ax/trust"

var loginShell = sync.OnceValue(func() string {
	if _, err := os.Stat("/bin/bash"); err == nil {
		return "/bin/bash"
	}
	return "/bin/sh"
})

var ownName = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
})

// logIn sets the variables that a login would. Without a locale, programs take all text for ASCII.
func (s *box) logIn(name, home, tmp, path string) {
	utf8 := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		utf8 = "en_US.UTF-8"
	}
	s.env = append(s.env, "USER="+name, "LOGNAME="+name, "HOME="+home, "TMPDIR="+tmp, "PATH="+path, "SHELL="+loginShell(),
		"LANG="+cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LANG"), utf8))
	if zone := os.Getenv("TZ"); zone != "" {
		s.env = append(s.env, "TZ="+zone)
	}
}

// moveIn gives s a private home, which commands know as home and the host as d's, and into which they can install programs.
func (h *host) moveIn(s *box, d scratch, name, home, tmp string) error {
	env, bins := toolchain.Installing(home)
	s.env = append(append(s.env, h.tools().Env...), env...)
	s.logIn(name, home, tmp, strings.Join(append(bins, h.tools().Path...), ":"))
	return s.fillHome(d)
}

func (s *box) fillHome(d scratch) (err error) {
	s.scratch = append(s.scratch, s.home(d).Source, d.tmp())
	for name, content := range s.spec.HomeFiles {
		file := filepath.Join(s.home(d).Source, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
	}
	return err
}

// findTrust saves the bundle of certificates, if one is needed.
func (h *host) findTrust() (toolchain.Trust, error) {
	trust := toolchain.FindTrust()
	if trust.Bundle == nil {
		return trust, nil
	}
	dir := filepath.Join(h.slot.dir, "trust")
	return trust, errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "ca.pem"), trust.Bundle, 0o600))
}

// shareTrust has commands trust the certificate authorities that this process's variables name.
func (h *host) shareTrust(s *box) error {
	trust, err := h.trust()
	if trust.Bundle != nil {
		s.spec.Mounts = append(s.spec.Mounts, sandbox.Mount{Source: filepath.Join(h.slot.dir, "trust"), Target: trustFolder})
	}
	if trust.Bundle != nil || len(s.spec.Root.Layers) == 0 { // An image has its own system's certificates.
		s.env = append(s.env, trust.Env(s.Path(trustFolder+"/ca.pem"))...)
	}
	return err
}

// setJava sets system properties, as NAME=VALUE, for Java's build tools. Java reads none of the usual variables.
func (s *box) setJava(properties ...string) {
	var options []string
	for _, property := range properties {
		if !strings.Contains(property, " ") { // The tools do not agree on how to quote one.
			options = append(options, "-D"+property)
		}
	}
	for _, name := range toolchain.JavaOptions {
		s.env = append(s.env, name+"="+strings.Join(options, " "))
	}
}
