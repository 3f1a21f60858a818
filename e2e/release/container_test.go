//go:build linux && release

package release_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// These tests need no container engine. They run the files' own command lines
// as processes, with the image's user, environment and volume.

// dockerfile returns the arguments of the Dockerfile's last such instruction.
func dockerfile(t *testing.T, instruction string) string {
	all := regexp.MustCompile(`(?m)^`+instruction+` (.*)`).FindAllStringSubmatch(read(t, source, "deploy/container/Dockerfile"), -1)
	return all[len(all)-1][1]
}

// newEngine returns a host that has the image's programs.
func newEngine(t *testing.T) host {
	h := newHost(t)
	h.Run("tar", "-xzf", h.copyIn(*dist, artifact(".tar.gz")), "-C", "/usr/local/bin", "axcrew", "ax")
	script, target, _ := strings.Cut(dockerfile(t, "COPY"), " ")
	h.Run("cp", filepath.Join(source, script), target)
	return h
}

// A container runs commands as the image's user, with a volume of its own.
type container struct {
	*crewtest.Machine
	volume  string
	command []string
	process *crewtest.Process
}

func (h host) newContainer(command []string, network ...string) *container {
	user, _, _ := strings.Cut(dockerfile(h.t, "USER"), ":")
	volume := h.t.TempDir()
	h.Run("chown", user, volume)
	env := strings.Replace(dockerfile(h.t, "ENV"), dockerfile(h.t, "VOLUME"), volume, 1)
	c := &container{Machine: via(h.Machine, slices.Concat(network, become(user), []string{"env", env})...), volume: volume, command: command}
	c.start()
	return c
}

func (c *container) start() { c.process = c.Start(c.command[0], c.command[1:]...) }

func (c *container) stop() {
	c.process.Signal(syscall.SIGTERM)
	c.process.Expect(0)
}

// formCluster does as the files' comments say.
func formCluster(t *testing.T, nodes []*container) {
	crewtest.Equal(t, len(nodes), 3)
	nodes[0].Run("axcrew-node", "first")
	for _, node := range nodes[1:] {
		node.Run("axcrew-node", "join", nodes[0].Run("axcrew", "invite", "--role", "node"))
	}
	awaitAllCurrent(t, nodes[0])
}

func awaitAllCurrent(t *testing.T, node *container) {
	crewtest.Eventually(t, func() bool {
		status := node.Start("axcrew", "status", "-o", "json")
		return status.Wait() == 0 && strings.Count(status.Stdout.String(), `"current": true`) == 3
	})
}

func TestImageRunsAGatewayAndANodeRestoresIt(t *testing.T) {
	t.Parallel()
	h := newEngine(t)
	words := func(line string) []string {
		return crewtest.Decode[[]string](t, regexp.MustCompile(`\[.*`).FindString(line))
	}
	c := h.newContainer(append(words(dockerfile(t, "ENTRYPOINT")), words(dockerfile(t, "CMD"))...))
	c.process.AwaitSaid("The gateway is up")
	health := words(dockerfile(t, "HEALTHCHECK"))
	c.Run(health[0], health[1:]...)
	user := h.newUser()
	doMainJob(t, c.Machine, user, "https://localhost:8765")

	backup := filepath.Join(c.volume, "crew.tar.gz")
	c.Run("axcrew", "backup", backup)
	c.stop()
	node := h.newContainer([]string{"axcrew-node", "up", "--listen=0.0.0.0:8765"})
	node.process.AwaitSaid("This node is empty")
	node.Run("axcrew", "restore", backup)
	node.process.AwaitSaid("The gateway is up")
	runAndPull(t, user)
}

func TestComposeFileFormsAClusterThatOutlivesADisk(t *testing.T) {
	t.Parallel()
	outside := crewtest.NewMachine(t)
	outside.Env = append(outside.Env, "AXCREW_HOST=crew.test")
	project := crewtest.Decode[struct {
		Services map[string]struct{ Entrypoint, Command []string }
	}](t, outside.Run("docker-compose", "--file", filepath.Join(source, "deploy/container/compose.yaml"), "config", "--format", "json"))

	h := newEngine(t)
	h.sh("ip address add 192.0.2.1/32 dev lo; echo '192.0.2.1 crew.test' >> /etc/hosts")
	var nodes []*container
	for _, name := range []string{"one", "two", "three"} {
		nodes = append(nodes, h.newContainer(slices.Concat(project.Services[name].Entrypoint, project.Services[name].Command)))
	}
	formCluster(t, nodes)
	user := h.newUser()
	doMainJob(t, nodes[0].Machine, user, "https://crew.test:8765")
	nodes[1].Start("axcrew-node", "first").Expect(1, "part of a gateway already")

	nodes[0].stop()
	nodes[0] = h.newContainer(nodes[0].command)
	nodes[0].process.AwaitSaid("This node is empty")
	runAndPull(t, user)
	nodes[0].Run("axcrew-node", "join", nodes[1].Run("axcrew", "invite", "--role", "node"))
	awaitAllCurrent(t, nodes[0])
}

func TestStatefulSetFormsAClusterThatOutlivesARestart(t *testing.T) {
	t.Parallel()
	var set struct {
		Metadata struct{ Name string }
		Spec     struct {
			Replicas    int
			ServiceName string `yaml:"serviceName"`
			Template    struct {
				Spec struct {
					Containers []struct {
						Command, Args []string
						Probe         struct {
							Get struct{ Path, Scheme string } `yaml:"httpGet"`
						} `yaml:"readinessProbe"`
					}
				}
			}
		}
	}
	crewtest.Must(t, yaml.Unmarshal([]byte(read(t, source, "deploy/container/kubernetes.yaml")), &set))
	spec := set.Spec.Template.Spec.Containers[0]

	// Each pod has its own network. Only the pods know each other's names, and the user is outside.
	h := newEngine(t)
	h.sh("ip link add pods type bridge; ip address add 192.0.2.1/24 dev pods; ip link set pods up")
	var nodes []*container
	for i := range set.Spec.Replicas {
		pod := fmt.Sprint(set.Metadata.Name, "-", i)
		h.sh(`ip netns add $1; ip link add $1 type veth peer name eth0 netns $1; ip link set $1 master pods up
			ip -n $1 address add $2/24 dev eth0; ip -n $1 link set eth0 up; ip -n $1 link set lo up
			echo "$2 $1.$3.team.svc" >> /run/hosts; mkdir -p /etc/netns/$1; ln -s /run/hosts /etc/netns/$1/hosts`,
			pod, fmt.Sprint("192.0.2.", 10+i), set.Spec.ServiceName)
		command := slices.Concat(spec.Command, spec.Args)
		for j := range command {
			command[j] = strings.NewReplacer("$(POD)", pod, "$(NAMESPACE)", "team").Replace(command[j])
		}
		nodes = append(nodes, h.newContainer(command, "ip", "netns", "exec", pod))
	}
	formCluster(t, nodes)
	user := h.newUser()
	doMainJob(t, nodes[0].Machine, user, "https://192.0.2.12:8765")

	for _, node := range nodes {
		node.stop()
	}
	for _, node := range nodes {
		node.start()
	}
	for i := range nodes {
		probe := fmt.Sprintf("%s://192.0.2.%d:8765%s", spec.Probe.Get.Scheme, 10+i, spec.Probe.Get.Path)
		crewtest.Eventually(t, func() bool { return h.Start("curl", "--fail", "--insecure", probe).Wait() == 0 })
	}
	runAndPull(t, user)
}
