package proto

import (
	"errors"
	"net/url"
	"strings"
	"unicode"

	"github.com/axcrew/axcrew/proto/lazy"
)

var (
	// scpAddress is git's short form of an SSH address: [USER@]HOST:PATH.
	scpAddress = lazy.Regexp(`^(?:([\w.][\w.+-]*)@)?(\w[\w.-]*|\[[0-9a-fA-F:]+\]):([^:].*)$`)
	sshName    = lazy.Regexp(`^[\w.:][\w.:+-]*$`)
)

// ParseRemote reads the address of a git repository. Its scheme is then https, http, ssh or file,
// and an SSH path is relative if it has no slash first. An error's text follows the address in a sentence.
func ParseRemote(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if parts := scpAddress().FindStringSubmatch(address); parts != nil && !strings.HasPrefix(parts[3], "//") {
		u, err = &url.URL{Scheme: "ssh", Host: parts[2], Path: parts[3]}, nil
		if parts[1] != "" {
			u.User = url.User(parts[1])
		}
	} else if strings.HasPrefix(address, "/") {
		u, err = &url.URL{Scheme: "file", Path: address}, nil
	}
	unusable := errors.New("must be an https URL, an SSH address or an absolute path")
	if err != nil || strings.ContainsFunc(address, unicode.IsControl) {
		return nil, unusable
	}
	_, hasPassword := u.User.Password()
	switch {
	case u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "ssh" && u.Scheme != "file":
		return nil, unusable
	case hasPassword || u.User != nil && u.Scheme != "ssh":
		return nil, errors.New("cannot hold a user or a password, which everyone could read. Use secretKeyRef")
	case u.Scheme == "ssh" && (!sshName().MatchString(u.Hostname()) || u.User != nil && !sshName().MatchString(u.User.Username()) || strings.HasPrefix(u.Path, "-")):
		return nil, unusable
	}
	return u, nil
}

// WithoutLogin returns an address without the user and password that an https URL may have.
func WithoutLogin(address string) string {
	if u, err := url.Parse(address); err == nil && u.User != nil && u.Scheme != "ssh" {
		u.User = nil
		return u.String()
	}
	return address
}
