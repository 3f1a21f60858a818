//go:build linux && release

package release_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// The test plays systemd's part, and starts the gateway as the unit says.
func TestMainJobFromTheDebianPackage(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	deb := h.copyIn(*dist, artifact(".deb"))
	h.sh("rm -f /etc/apparmor.d/abi/4.0")
	crewtest.Contains(t, h.Run("dpkg", "--install", deb), "sudo -u axcrew axcrew invite")
	h.sh("test ! -e /etc/apparmor.d/axcrew")
	crewtest.Equal(t, h.sh("stat -c '%U %a' ~axcrew"), "axcrew 700")

	const unit = "/usr/lib/systemd/system/axcrew.service"
	crewtest.Equal(t, h.sh("systemd-analyze verify --man=no --recursive-errors=no "+unit+" 2>&1"), "")
	h.sh("systemd-analyze security --offline=yes --threshold=20 " + unit)
	setting := func(name string) string {
		return regexp.MustCompile(`(?m)^` + name + `=-?(.*)`).FindStringSubmatch(h.Run("cat", unit))[1]
	}
	crewtest.Equal(t, h.sh("echo ~"+setting("User")), "/var/lib/"+setting("StateDirectory"))
	admin := via(h.Machine, append(become(setting("User")), "--reset-env")...) // as sudo -u does
	start := func() *crewtest.Process {
		gateway := admin.Start("sh", "-ec", ". "+setting("EnvironmentFile")+"; exec "+setting("ExecStart"))
		gateway.AwaitSaid(`"url":"https://localhost:9000"`)
		return gateway
	}
	h.sh(`echo 'AXCREW_FLAGS="--url https://localhost:9000"' >> /etc/default/axcrew`)
	gateway := start()

	user := h.newUser()
	checkVersion(t, user, "v"+version)
	doMainJob(t, admin, user, "https://localhost:9000")
	crewtest.Contains(t, h.sh("cd /usr/share; cat bash-completion/completions/ax zsh/vendor-completions/_axcrew fish/vendor_completions.d/ax.fish"),
		"__start_ax ax", "#compdef axcrew", "complete -c ax ")

	// An upgrade keeps the settings and the crew, and brings the profile to an AppArmor that now needs it.
	h.sh("mkdir -p /etc/apparmor.d/abi; touch /etc/apparmor.d/abi/4.0; ln -s /bin/false /usr/local/bin/aa-enabled; ln -s /bin/false /usr/local/bin/apparmor_parser")
	h.Run("dpkg", "--install", deb)
	crewtest.Contains(t, h.Run("cat", "/etc/apparmor.d/axcrew"), "userns,")
	gateway.Signal(os.Interrupt)
	gateway.Expect(0)
	start()
	runAndPull(t, user)

	h.Run("dpkg", "--purge", "axcrew")
	h.sh("test ! -e /usr/bin/ax; test ! -L /etc/apparmor.d/axcrew; test -d ~axcrew/.axcrew/gateway")
}

func TestMainJobFromGoInstall(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	// The machine's own caches spare a build from cold, and its module cache is also the proxy.
	// Go's index of modules is off, since it would remember other files under this tag.
	out, err := exec.Command("go", "env", "GOMODCACHE").Output()
	crewtest.Must(t, err)
	modules := strings.TrimSpace(string(out))
	h.protect(modules)
	const module = "github.com/axcrew/axcrew"
	crewtest.Must(t, shell(`exec "$@"`, append(h.Via,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+source+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GOPRIVATE="+module, "GOPROXY=file://"+modules+"/cache/download", "GOSUMDB=off", "GODEBUG=goindex=0", "GOBIN=/usr/local/bin",
		"go", "install", module+"/crewd/cmd/axcrew@"+sourceTag, module+"/agentd/cmd/ax@"+sourceTag)...))

	user := h.newUser()
	checkVersion(t, user, sourceTag)
	user.Start("axcrew", "up").AwaitSaid("The gateway is up")
	doMainJob(t, user, user, "http://127.0.0.1:8765")
}
