package repocache

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/hosts"
	"github.com/axcrew/axcrew/proto/lazy"
)

// plainPath has nothing in which a host could be asked to pass a request on.
var plainPath = lazy.Regexp(`^[\w./~-]{1,200}$`)

// CheckBeside refuses an address that a task may have made up, unless it is a folder, or a plain path on the host of
// own or on one that is listed. A wildcard lists none: it would let one task's text reach any host through another's rule.
func (remote Remote) CheckBeside(own Remote, listed []egress.Rule) error {
	u, err := remote.parse()
	if err != nil || u.Scheme == "file" {
		return err
	}
	if !plainPath().MatchString(u.EscapedPath()) || strings.Contains(u.Path, "..") || strings.ContainsAny(remote.URL, "?#") {
		return errors.New("its path is not a plain one")
	}
	// A forge serves one repository over both SSH and https.
	if home, err := proto.ParseRemote(own.URL); err == nil && strings.EqualFold(home.Hostname(), u.Hostname()) && (u.Port() == "" || hostPort(u) == hostPort(home)) {
		return nil
	}
	site := hostPort(u)
	port, _ := hosts.ParsePort(site[strings.LastIndex(site, ":")+1:])
	name, _ := hosts.ParseName(u.Hostname())
	address, _ := netip.ParseAddr(u.Hostname())
	if slices.ContainsFunc(listed, func(r egress.Rule) bool {
		return r.HasPort(port) && (name != "" && r.Name == name || r.Network.IsSingleIP() && r.Network.Contains(address))
	}) {
		return nil
	}
	return fmt.Errorf("it is not on the repository's own host. To allow it, list %.200s in this task's egress", site)
}
