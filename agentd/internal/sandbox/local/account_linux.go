package local

import (
	"cmp"
	"errors"
	"fmt"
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

// standIns writes the files that a sandbox with namespaces sees in place of the host's,
// and returns the host's path for each. They make commands' user an ordinary account, whose
// home is the private one: Java and OpenSSH, for two, ask /etc/passwd and not $HOME.
func (h *host) standIns() (map[string]string, error) {
	uid, gid := guest.IDs()
	contents := map[string]string{
		"/etc/passwd": withEntry(setting("/etc/passwd"), uid, fmt.Sprintf("%d:%s:%s:%s", gid, accountName, privateHome, loginShell())),
		"/etc/group":  withEntry(setting("/etc/group"), gid, ""),
	}
	for _, hook := range h.tools().Hooks {
		contents[hook] = ""
	}
	files := map[string]string{}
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
