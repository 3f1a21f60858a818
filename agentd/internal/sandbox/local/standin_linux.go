package local

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

const (
	accountName = "sandbox"
	privateHome = "/home/" + accountName
)

// accountFiles make commands' user an ordinary account, whose home is the private one: Java and OpenSSH, for two, ask /etc/passwd and not $HOME.
func (h *host) accountFiles() map[string]string {
	uid, gid := guest.IDs()
	contents := map[string]string{
		"/etc/passwd": withEntry(setting("/etc/passwd"), uid, fmt.Sprintf("%d:%s:%s:%s", gid, accountName, privateHome, loginShell())),
		"/etc/group":  withEntry(setting("/etc/group"), gid, ""),
	}
	for _, hook := range h.tools().Hooks {
		contents[hook] = ""
	}
	return contents
}

// resolverFiles send every look-up of another machine to the sandbox's own name server.
func resolverFiles() map[string]string {
	var own strings.Builder
	for line := range strings.Lines(setting("/etc/hosts") + "\n") {
		if fields := strings.Fields(line); len(fields) > 1 && net.ParseIP(fields[0]).IsLoopback() {
			own.WriteString(line)
		}
	}
	return map[string]string{"/etc/hosts": own.String(), "/etc/resolv.conf": resolverSettings()}
}

func resolverSettings() string { return "nameserver " + nameServer.Addr().String() + "\n" }

// standIns maps files to those that a sandbox with namespaces sees in their place.
type standIns map[string]string

// writeStandIns takes the content of each by the name of the file that it replaces.
func (h *host) writeStandIns(contents map[string]string) (standIns, error) {
	files := standIns{}
	for name, content := range contents {
		target, err := existing(name)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		files[target] = filepath.Join(h.slot.dir, "stand-in-"+h.nextName())
		if err := cmp.Or(err, os.WriteFile(files[target], []byte(content), 0o644)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// withEntry returns a table of users or groups in which the account alone has its name and its ID.
func withEntry(table string, id int, rest string) string {
	var kept strings.Builder
	for line := range strings.SplitSeq(table, "\n") {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[0] != accountName && fields[2] != strconv.Itoa(id) {
			kept.WriteString(line + "\n")
		}
	}
	return fmt.Sprintf("%s%s:x:%d:%s\n", &kept, accountName, id, rest)
}
