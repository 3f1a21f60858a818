//go:build linux && root

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestTaskIsConfinedForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	m := crewtest.NewMachine(t)
	crewtest.Must(t, os.Chown(m.Home, nobody, nobody))
	crewtest.Must(t, os.Chmod(filepath.Dir(m.Home), 0o755))
	m.Via = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
	checkConfinement(t, m)
}

func ip(t *testing.T, args string) {
	t.Helper()
	if out, err := exec.Command("ip", strings.Fields(args)...).CombinedOutput(); err != nil {
		t.Fatalf("ip %s: %v\n%s", args, err, out)
	}
}

// twoHosts returns machines in network namespaces of their own, at 192.0.2.1 and 192.0.2.2, with a cable between them.
func twoHosts(t *testing.T) (server, laptop *crewtest.Machine) {
	names := []string{fmt.Sprint("axcrew-server-", os.Getpid()), fmt.Sprint("axcrew-laptop-", os.Getpid())}
	var machines []*crewtest.Machine
	for _, name := range names {
		ip(t, "netns add "+name)
		t.Cleanup(func() { ip(t, "netns delete "+name) })
		m := crewtest.NewMachine(t)
		m.Via = []string{"nsenter", "--net=/run/netns/" + name}
		machines = append(machines, m)
	}
	ip(t, fmt.Sprintf("link add eth0 netns %s type veth peer name eth0 netns %s", names[0], names[1]))
	for i, name := range names {
		ip(t, fmt.Sprintf("-n %s address add 192.0.2.%d/24 dev eth0", name, i+1))
		ip(t, "-n "+name+" link set eth0 up")
		ip(t, "-n "+name+" link set lo up")
	}
	return machines[0], machines[1]
}

func TestAnotherHostGetsPinnedTLSWithNoSetUp(t *testing.T) {
	t.Parallel()
	server, laptop := twoHosts(t)
	server.Start("axcrew", "up", "--listen", "0.0.0.0:8765").AwaitSaid("https://192.0.2.1:8765")
	code := server.Run("axcrew", "invite")

	// A second gateway stands in for an impostor: it has another certificate.
	impostor := crewtest.NewMachine(t)
	impostor.Via = server.Via
	impostor.Start("axcrew", "up", "--url", "https://192.0.2.1:9999").AwaitSaid("The gateway is up")
	laptop.Start("ax", "crew", "pair", code, "--gateway", "https://192.0.2.1:9999").Expect(4, "certificate is not the gateway's")
	laptop.Start("ax", "crew", "pair", code, "--gateway", "http://192.0.2.1:8765").Expect(2, "not encrypted")
	plain, _ := exec.Command(laptop.Via[0], laptop.Via[1], "bash", "-c",
		`exec 3<> /dev/tcp/192.0.2.1/8765; printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3; cat <&3`).Output()
	crewtest.Contains(t, string(plain), "400 Bad Request")

	laptop.Run("ax", "crew", "pair", code)
	laptop.Start("ax", "crew", "connect")
	laptop.Run("axcrew", "login", server.Run("axcrew", "invite", "--role", "operator"))
	crewtest.Contains(t, laptop.Run("axcrew", "run", laptop.File("- {name: a, run: echo over the wire}")), "over the wire")
}

// smallDisk returns a device whose AX_HOME is on a disk of 400 MiB.
func smallDisk(t *testing.T, crew *crewtest.Crew) *crewtest.Device {
	d := crew.Pair("small", "")
	home := filepath.Join(d.Home, ".ax")
	script := `mv "$0" "$0.old"; mkdir "$0"; mount -t tmpfs -o size=400m small "$0"; cp -a "$0.old/." "$0"`
	crewtest.Must(t, exec.Command("sh", "-ec", script, home).Run())
	t.Cleanup(func() { crewtest.Must(t, syscall.Unmount(home, syscall.MNT_DETACH)) })
	d.Connect()
	return d
}

func TestTaskThatFillsTheDiskIsStoppedAndItsNeighbourIsNot(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	small := smallDisk(t, crew)
	good := crew.Submit("- {name: a, run: 'echo holding; until test -e released; do head -c 64K /dev/zero > b; done; rm released'}", "--repo", repo.Dir)
	good.AwaitOutput("a", "holding")
	for _, fill := range []string{
		"head -c 600M /dev/zero > $XDG_CACHE_HOME/big",
		`trap "" TERM; for i in 1 2 3; do dd if=/dev/zero of=/tmp/$i bs=1M count=200 & done; wait`,
		"fallocate --posix -l 290M /tmp/big",
	} {
		filler := crew.Submit("- {name: a, run: '"+fill+"; sleep 600'}", "--repo", repo.Dir)
		filler.Expect(proto.RunFailed)
		crewtest.Contains(t, filler.Task("a").Reason, "filling the disk")
	}
	small.Release()
	good.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, good.String())), "b")
}

func TestFullCacheGivesWayToWork(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	small := smallDisk(t, crew)
	// A journal that has to be made needs room, as any write does on a file system that copies on write.
	for _, before := range []string{"true", "rm -f reserve && rm journal*"} {
		small.Daemon.Kill()
		fill := exec.Command("sh", "-c", before+` && mkdir -p cache/layers-0 && ! head -c 600M /dev/zero > cache/layers-0/big`)
		fill.Dir = filepath.Join(small.Home, ".ax/crew")
		crewtest.Must(t, fill.Run())
		small.Connect()
		crew.Submit("- {name: a, run: 'true'}").Expect(proto.RunCompleted)
	}
}

func TestTaskThatForksWithoutEndLeavesRoomForItsNeighbour(t *testing.T) {
	t.Parallel()
	const user = "59262"
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	laptop := crew.Pair("laptop", "")
	crewtest.Must(t, exec.Command("chown", "-R", user, laptop.Home).Run())
	crewtest.Must(t, os.Chmod(filepath.Dir(laptop.Home), 0o755))
	laptop.Via = []string{"prlimit", "--nproc=300", "setpriv", "--reuid=" + user, "--regid=" + user, "--clear-groups"}
	laptop.Connect()
	storm := crew.Submit(`- {name: a, command: [perl, -e, '$| = 1; for (1..400) { $p = fork; defined $p or print "refused\n" and last; $p or last } sleep 600']}`)
	storm.AwaitOutput("a", "refused")
	good := crew.Submit("- {name: a, run: 'for i in $(seq 40); do sleep 0.2 & done; wait; echo work > b'}", "--repo", repo.Dir)
	good.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, good.String())), "b")
}
